"""What a long-lived process can do ahead of its first generation. It runs no compiler, and reads no project."""

from importlib import import_module

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.harness.shared import protocol


def load_ahead() -> None:
    """Load what a command loads only once it needs it."""
    import_module("ocelot_lsp.pipeline.production")
    protocol()
    Templates().compile_all()
