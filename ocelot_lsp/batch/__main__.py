"""The entry point of a helper process, which runs tasks for the parent that started it."""

import sys

from ocelot_lsp.batch.helper import serve

if __name__ == "__main__":
    serve(int(sys.argv[1]))
