"""All that the server remembers about one editor. Every feature is a function of this and its parameters."""

import asyncio
import threading
from pathlib import Path

from pygls.lsp.server import LanguageServer

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.server.committed import CommittedTexts
from ocelot_lsp.server.dialog import Dialogs
from ocelot_lsp.server.differences import Differences
from ocelot_lsp.server.documents import Documents
from ocelot_lsp.server.editor import Editor
from ocelot_lsp.server.failing_tests import FailingTests
from ocelot_lsp.server.forms import Forms
from ocelot_lsp.server.function_lists import Listings
from ocelot_lsp.server.options import EditorSettings
from ocelot_lsp.server.results import Results
from ocelot_lsp.server.runs import RunQueue


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self.editor = Editor(server)
        self.settings = EditorSettings(self.editor)
        self.documents = Documents()
        self.listings = Listings(self.documents)
        self.dialogs = Dialogs(self.documents, self.listings)
        self.forms = Forms()
        self.results = Results(self.documents, self.listings)
        self.failing_tests = FailingTests()
        self.differences = Differences()
        self.committed = CommittedTexts()
        self.runs = RunQueue(self.listings.warm_up)
        self.changed = asyncio.Event()  # a buffer or a result has, so diagnostics and lenses may be out of date
        self.writing = threading.Lock()  # two runs must not both edit the same version of a buffer
        self.blank_files: dict[Path, bytes] = {}  # ranges files that the server made, with nothing of the user's

    def complain(self, error: OcelotError) -> None:
        """Tell of a failure in something that the user did not ask for."""
        if not isinstance(error, Cancelled):
            self.editor.warn_once(str(error))
