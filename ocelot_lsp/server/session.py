"""All that the server remembers about one editor. Every feature is a function of this and its parameters."""

import threading

from pygls.lsp.server import LanguageServer

from ocelot_lsp.server.documents import Documents
from ocelot_lsp.server.editor import Editor
from ocelot_lsp.server.listing import Listings
from ocelot_lsp.server.runs import Runs


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self.editor = Editor(server)
        self.documents = Documents()
        self.listings = Listings(self.documents)
        self.runs = Runs()
        self.writing = threading.Lock()  # two runs must not both edit the same version of a buffer
