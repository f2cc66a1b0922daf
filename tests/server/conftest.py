"""A server takes over a second to start, so the tests that leave it running share one."""

import pytest
import pytest_asyncio

from lsp_client import connected

SIGN = """\
/* Which side of zero. */
int sign(int x)
{
    if (x < 0)
        return -1;
    return x > 0 ? 1 : 0;
}

static long twice(long value, const char *unused) { return value * 2; }
"""

# Its branch cannot be found, so its workers run for a while.
ENDLESS = """\
#include <string.h>

int endless(unsigned long long key)
{
    static char pad[1 << 18];

    memset(pad, (int)key, sizeof pad);
    key = (key ^ key >> 31) * 0x9E3779B97F4A7C15ull;
    key = (key ^ key >> 29) * 0xBF58476D1CE4E5B9ull;
    if ((key ^ key >> 32) == 0x0123456789ABCDEFull)
        return pad[7];
    return 0;
}
"""

# It never finishes linking with Check, so a run lasts until it is stopped.
STALLING_CC = """\
#!/bin/sh
case "$*" in *-lcheck*) touch "$0.stalled" && exec sleep 600 ;; esac
exec cc "$@"
"""


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared_editor(private_cache):
    async with connected() as editor:
        yield editor


@pytest.fixture
def editor(shared_editor):
    shared_editor.forget()
    return shared_editor


@pytest.fixture
def source(tmp_path):
    (tmp_path / "sign.c").write_text(SIGN)
    return tmp_path / "sign.c"


@pytest.fixture
def endless(tmp_path):
    (project := tmp_path / "stalling").mkdir()
    (project / "ocelot.toml").write_text('compiler = "./stalling-cc"\n')
    (project / "stalling-cc").write_text(STALLING_CC)
    (project / "stalling-cc").chmod(0o755)
    (project / "endless.c").write_text(ENDLESS)
    return project / "endless.c"
