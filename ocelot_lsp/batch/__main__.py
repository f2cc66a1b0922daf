"""A helper's process."""

import sys

from ocelot_lsp.batch.helper import serve

if __name__ == "__main__":
    serve(int(sys.argv[1]))
