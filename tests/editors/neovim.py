"""Real Neovim with the plugin. Keys go in, and what it draws for a user interface comes out."""

import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from editors.project import TOOLS, environment

from support import ROOT, until

PLUGIN = ROOT / "editor-clients/neovim"


class Screen:
    """The grid of `:help ui-linegrid`. A cell is a character and the number of its highlight."""

    def __init__(self, columns, lines):
        self.cells = [[(" ", 0)] * columns for _ in range(lines)]
        self.highlights = {0: {}}
        self.shown = []

    def redraw(self, _, events):
        for name, *calls in events:
            for arguments in calls if hasattr(self, name) else ():
                getattr(self, name)(*arguments)

    def default_colors_set(self, foreground, background, *_):
        self.highlights[0] = {"foreground": foreground, "background": background}

    def hl_attr_define(self, number, attributes, *_):
        self.highlights[number] = attributes

    def grid_clear(self, _):
        self.cells = [[(" ", 0)] * len(row) for row in self.cells]

    def grid_line(self, _, row, column, cells, *__):
        highlight = 0
        for text, *rest in cells:
            highlight, count = rest[0] if rest else highlight, rest[1] if len(rest) > 1 else 1
            self.cells[row][column : column + count] = [(text, highlight)] * count
            column += count

    def grid_scroll(self, _, top, bottom, left, right, by, *__):
        before = [row[left:right] for row in self.cells]
        for row in range(max(top, top - by), min(bottom, bottom - by)):
            self.cells[row][left:right] = before[row + by]

    def flush(self):
        self.shown = [list(row) for row in self.cells]

    def __str__(self):
        return "\n".join("".join(text for text, _ in row).rstrip() for row in self.shown)


class Neovim:
    def __init__(self, api, screen):
        self.api, self.screen = api, screen

    def type(self, keys):
        self.api.input(keys)

    def until(self, condition):
        return until(condition, lambda: self.screen)

    def sees(self, *texts):
        self.until(lambda: all(text in str(self.screen) for text in texts))

    def sees_no(self, text):
        self.until(lambda: text not in str(self.screen))

    def ask(self, expression):
        """A question would wait for ever at a prompt, so this first waits for the prompt to go."""
        self.until(lambda: not self.api.api.get_mode()["blocking"])
        return self.api.exec_lua(f"return {expression}")

    def edit(self, file, servers=1):
        self.type(f":edit {file}<CR>")
        self.until(lambda: self.ask("vim.api.nvim_buf_get_name(0)").endswith(file.split()[-1]))
        self.until(lambda: self.ask("#vim.lsp.get_clients({ bufnr = 0 })") == servers)

    def choose(self, text):
        """In the numbered list of Neovim's own `vim.ui.select`."""
        self.sees(f": {text}", "Type number")
        (line, *_) = (line for line in str(self.screen).splitlines() if line.partition(": ")[2].startswith(text))
        self.type(line.partition(":")[0] + "<CR>")

    def text(self):
        return "".join(f"{line}\n" for line in self.ask("vim.fn.getline(1, '$')"))

    def save(self):
        self.type(":silent write<CR>")
        self.until(lambda: not self.ask("vim.bo.modified"))


@contextmanager
def neovim(folder, settings="", *, size=(120, 30), plugin=PLUGIN, with_server=True):
    """It has no set-up but the manual's, and `settings`, which are Lua."""
    import pynvim  # only `make test-editors` installs it, and `make test` imports this file too

    with tempfile.TemporaryDirectory() as scratch:
        home, screen = Path(scratch), Screen(*size)
        (home / "init.lua").write_text(f"vim.opt.runtimepath:append([[{plugin}]])\n{settings}")
        socket = home / "socket"
        command = [TOOLS / "nvim", "--headless", "-n", "-i", "NONE", "-u", home / "init.lua", "--listen", socket]
        env = environment(home, with_server=with_server)
        process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL)

        def connect():
            with suppress(OSError):
                return pynvim.attach("socket", path=str(socket))

        def watch():
            with until(connect) as interface, suppress(EOFError, OSError):
                interface.run_loop(None, screen.redraw, lambda: interface.ui_attach(*size, True, ext_linegrid=True))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            with until(connect) as api:
                until(lambda: screen.shown)
                yield Neovim(api, screen)
        finally:
            process.terminate()
            process.wait()
            watcher.join()
