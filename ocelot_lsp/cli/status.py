"""The exit statuses."""

from ocelot_lsp.base.errors import OcelotError, UsageError

FILE_FAILED, BAD_USAGE, TRIPPED = 1, 2, 3


def status_of(error: OcelotError) -> int:
    return BAD_USAGE if isinstance(error, UsageError) else FILE_FAILED
