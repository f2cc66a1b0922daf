"""The exit statuses."""

from ocelot_lsp.base.errors import OcelotError, UsageError

FILE_FAILED, BAD_USAGE, TRIPPED, BEHAVIOUR_CHANGED = 1, 2, 3, 4


def status_of(error: OcelotError) -> int:
    return BAD_USAGE if isinstance(error, UsageError) else FILE_FAILED
