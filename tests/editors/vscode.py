"""Real VS Code with the packaged extension: code-server on loopback, in Chromium."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from editors.project import TOOLS, environment

from support import PATIENCE, ROOT, until

VSIX = ROOT / "editor-clients/vscode/ocelot.vsix"
OFFLINE = ["--disable-telemetry", "--disable-update-check", "--disable-proxy", "--disable-getting-started-override"]
QUIET = {
    "security.workspace.trust.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.cursorBlinking": "solid",
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
}


def expect(locator):
    from playwright.sync_api import expect  # only `make test-editors` installs it, and `make test` imports this file

    expect.set_options(timeout=PATIENCE * 1000)
    return expect(locator)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=only_loopback)


def package_clangd(folder):
    """Returns a package of the extension that starts clangd."""
    modules = VSIX.parent / "node_modules"
    shutil.copytree(Path(__file__).with_name("clangd"), folder)
    bundle = [
        modules / ".bin/esbuild",
        "extension.js",
        "--bundle",
        "--platform=node",
        "--external:vscode",
        "--outdir=dist",
    ]
    subprocess.run(bundle, cwd=folder, env=os.environ | {"NODE_PATH": str(modules)}, check=True)
    options = ["--no-dependencies", "--allow-missing-repository", "--skip-license", "--out", "clangd.vsix"]
    subprocess.run([modules / ".bin/vsce", "package", *options], cwd=folder, check=True)
    return folder / "clangd.vsix"


def install_extension(home, *others):
    """Returns the folder of extensions."""
    command = [
        TOOLS / "code-server",
        "--extensions-dir",
        home / "extensions",
    ]
    for package in VSIX, *others:
        command += "--install-extension", package
    subprocess.run(command, env=environment(home, with_server=False) | {"EXTENSIONS_GALLERY": "{}"}, check=True)
    return home / "extensions"


class VSCode:
    def __init__(self, page):
        self.page, self.press, self.type = page, page.keyboard.press, page.keyboard.type
        self.editor = page.locator(".editor-group-container.active .monaco-editor").first
        self.choices = page.locator(".quick-input-list .monaco-list-row:visible")
        self.form = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def command(self, title):
        """The palette does not show a command that arrives while it is open."""
        choice = self.choices.filter(has=self.page.get_by_text(title, exact=True)).first

        def is_offered():
            self.press("F1")
            self.page.locator(".quick-input-box input").fill(f">{title}")
            self.page.wait_for_timeout(300)
            return choice.is_visible() or self.press("Escape")

        until(is_offered)
        choice.click()

    def open(self, name):
        """A file of the project's top folder."""
        self.page.locator(".explorer-folders-view").get_by_role("treeitem", name=name, exact=True).dblclick()
        self.shows(name)

    def shows(self, name):
        expect(self.page.locator(".editor-group-container.active .tab.active .label-name")).to_have_text(name)

    def line(self, text):
        return self.editor.locator(".view-line", has_text=text)

    def lens(self, title):
        return self.editor.locator(".codelens-decoration a").get_by_text(title, exact=True).first

    def notification(self, text):
        return self.page.locator(".notification-list-item:visible", has_text=text)

    def tabs(self, name):
        return self.page.locator(".tab .label-name").get_by_text(name, exact=True)

    def gutter(self):
        """The names of the icons that are drawn in it."""
        script = "marks => marks.map(mark => getComputedStyle(mark).backgroundImage).join()"
        return re.findall(r"([a-z]+)\.svg", self.editor.locator(".cgmr").evaluate_all(script))

    def save(self):
        dirty = self.page.locator(".editor-group-container.active .tab.active.dirty")
        expect(dirty).to_be_visible()
        self.press("Control+s")
        expect(dirty).to_be_hidden()


@contextmanager
def code_server(home, extensions, with_server):
    """Yields its address and its password."""
    password, log = secrets.token_hex(), home / "log"
    env = environment(home, with_server=with_server) | {"EXTENSIONS_GALLERY": "{}", "PASSWORD": password}
    command = [TOOLS / "code-server", "--bind-addr", "127.0.0.1:0", *OFFLINE, "--extensions-dir", extensions]
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([*command, "--user-data-dir", home], env=env, start_new_session=True, **streams)
    try:
        yield until(lambda: re.search(r"listening on (http://127\S+/)", log.read_text()), log.read_text)[1], password
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@contextmanager
def vscode(browser, extensions, folder, settings=None, *, with_server=True, size=(1280, 900), scale=1):
    """A new user's window on `folder`. A failure leaves a screenshot beside that folder."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch)
        (home / "User").mkdir()
        (home / "User/settings.json").write_text(json.dumps(QUIET | (settings or {})))
        with (
            code_server(home, extensions, with_server) as (address, password),
            browser.new_context(viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale) as context,
        ):
            context.set_default_timeout(PATIENCE * 1000)
            context.request.post(f"{address}login", form={"password": password}, max_redirects=0)
            page = context.new_page()
            try:
                page.goto(f"{address}?folder={quote(str(folder))}")
                yield VSCode(page)
            except Exception:
                page.screenshot(path=folder.parent / "failure.png")
                print(f"The window is in {folder.parent / 'failure.png'}")
                raise
