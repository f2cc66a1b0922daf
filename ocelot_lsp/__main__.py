"""`python -m ocelot_lsp` is the `ocelot` command."""

from ocelot_lsp.cli.app import main

main()
