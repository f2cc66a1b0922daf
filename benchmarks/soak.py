#!/usr/bin/env python3
"""Whether the server grows over many rounds of edit, generate and cancel.

    soak.py [ROUNDS]      1000 by default

Each round types a new constant and asks for tests. One in five runs to its end, and the others are cancelled at a
random moment. It exits with 1 if the server has grown by a tenth since the first fifth of the rounds.
"""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import family, megabytes
from pygls.exceptions import JsonRpcException

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from lsp_client import connected

SOURCE = "int over(int x)\n{{\n    if (x > {})\n        return 1;\n    return 0;\n}}\n"
SECONDS_OF_A_RUN = 0.5


def size_of(server: int, scratch: Path) -> dict[str, int]:
    counts = {name: len(list(Path(f"/proc/{server}/{name}").iterdir())) for name in ("fd", "task")}
    rest = {"processes": len(family(server)), "scratch folders": len(list(scratch.iterdir()))}
    return {"MB": round(megabytes([server])), "descriptors": counts["fd"], "threads": counts["task"], **rest}


async def soak(rounds: int, folder: Path) -> bool:
    source, scratch, chance, endings, sizes = folder / "over.c", folder / "scratch", random.Random(1), Counter(), []
    scratch.mkdir()
    source.write_text(SOURCE.format(0))
    async with connected(env={"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(folder / "cache")}) as editor:
        editor.open(source)
        for number in range(1, rounds + 1):
            editor.type(source, SOURCE.format(number))
            await editor.lenses(source)
            answer = editor.generate(source, "over")
            if number % 5:
                await asyncio.wait([answer], timeout=chance.uniform(0, SECONDS_OF_A_RUN))
                await editor.ask("cancel", source)
            try:
                endings["finished"] += bool((await answer)["tests"])
            except JsonRpcException as error:
                endings[error.message] += 1
            if number % (rounds // 5) == 0:
                await asyncio.sleep(1)
                sizes.append(size_of(editor.process.pid, scratch))
                print(f"after {number} rounds: {sizes[-1]}", flush=True)
    print(dict(endings))
    return all(sizes[-1][name] <= 1.1 * first + 1 for name, first in sizes[0].items())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not asyncio.run(soak(int(sys.argv[1]) if sys.argv[1:] else 1000, Path(name))))
