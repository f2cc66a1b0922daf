"""The `ocelot` command, and `python -m ocelot_lsp`."""

import gc
import sys

from ocelot_lsp.base.machine import why_unsupported


def main() -> None:
    if message := why_unsupported():
        sys.exit(f"ocelot: error: {message}")
    from ocelot_lsp.frontend.parsers import start_parser_early  # it needs modules that only Linux has

    gc.set_threshold(50_000)  # a run makes many small objects and few cycles; the default spends a tenth of it looking
    if sys.argv[1:2] in (["generate"], ["list"], ["compare"]):
        start_parser_early()
    from ocelot_lsp.cli import app  # as slow to import as the parser is to start

    try:
        app.main()
    finally:
        gc.freeze()  # or Python spends a tenth of a second on its way out, looking for cycles


if __name__ == "__main__":
    main()
