"""The Jinja templates that hold the C, the build files and the page that Ocelot writes."""

from pathlib import Path
from typing import TYPE_CHECKING

from ocelot_lsp.base.cache import fetch, store
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read_text

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.bccache import Bucket

_PACKAGE = Path(__file__).parent.parent
_FOLDERS = (_PACKAGE / "templates", _PACKAGE.parent / "templates")  # in a wheel, and in a checkout
_CUSTOM = "custom"


class Templates:
    """The built-in templates, and the user's replacement for that of the suite if there is one."""

    def __init__(self, custom: Path | None = None) -> None:
        self._custom = custom
        self._environment = _environment({_CUSTOM: read_text(custom)} if custom else {})

    @property
    def is_custom(self) -> bool:
        return self._custom is not None

    def compile_all(self) -> None:
        """Compile every template into the cache, from which any later run loads them."""
        for name in self._environment.list_templates(["j2"]):
            self._environment.get_template(name)

    def render(self, name: str, /, **values: object) -> str:
        return self._environment.get_template(name).render(values)

    def render_suite(self, built_in: str, part: str, /, **values: object) -> str:
        """Render one part of the test file, from the user's template if they gave one."""
        if not self._custom:
            return self.render(built_in, part=part, **values)
        try:
            return self.render(_CUSTOM, part=part, **values)
        except Exception as error:  # a template can raise whatever its expressions do
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise OcelotError(f"{self._custom}{line}: {error}. Fix the template, or do without it.") from None


def _environment(extra: dict[str, str]) -> "Environment":
    import jinja2  # slow to import, and not needed to list functions

    class Compiled(jinja2.BytecodeCache):
        def load_bytecode(self, bucket: "Bucket") -> None:
            bucket.bytecode_from_string(fetch(["template", bucket.key]) or b"")

        def dump_bytecode(self, bucket: "Bucket") -> None:
            store(["template", bucket.key], bucket.bytecode_to_string())

    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.DictLoader(extra), jinja2.FileSystemLoader(_FOLDERS)]),
        bytecode_cache=Compiled(),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
