"""Takes the manual's pictures of the report, and of both dialogs in a light and a dark theme: `make screenshots`."""

import html
import shutil
import tempfile
from pathlib import Path

from editors.neovim import neovim
from editors.project import Project
from editors.vscode import chromium, expect, install_extension, vscode

from support import ROOT, generated

IMAGES = ROOT / "docs/images"
THEMES = {"dark": "Default Dark Modern", "light": "Default Light Modern"}


def shoot_vscode(browser, extensions, project, shade):
    with vscode(browser, extensions, project.root, {"workbench.colorTheme": THEMES[shade]}, size=(1200, 640)) as window:
        window.open("frame.c")
        window.command("View: Toggle Primary Side Bar Visibility")
        expect(window.lens("With ranges…")).to_be_visible()
        window.command("Ocelot: Generate TC for…")
        window.choices.filter(has_text="frame_kind(").last.click()
        window.form.get_by_label("len", exact=True).fill("0..64")
        window.form.get_by_label("frame[]", exact=True).fill("0..300")
        expect(window.form.locator(".field .error:visible")).to_be_visible()
        window.page.screenshot(path=IMAGES / f"vscode-{shade}.png")


def neovim_page(project, shade):
    with neovim(project.root, f"vim.o.termguicolors = true vim.o.background = '{shade}'", size=(100, 26)) as editor:
        editor.edit("frame.c")
        editor.type(":Ocelot ranges frame_kind<CR>")
        editor.sees("frame[]")
        editor.type("/^len<CR>A0..64<Esc>/\\V[]<CR>A0..300<Esc>")
        editor.sees("Bad range")
        return as_html(editor.screen)


def as_html(screen):
    def cell(text, number):
        style = screen.highlights[0] | screen.highlights[number]
        colours = [style["foreground"], style["background"]][:: -1 if style.get("reverse") else 1]
        css = "display:inline-block;width:9px;color:#{:06x};background:#{:06x}".format(*colours)
        return f'<span style="{css}">{html.escape(text)}</span>'

    rows = "\n".join("".join(cell(*each) for each in row) for row in screen.shown)
    return f'<pre style="font:15px/18px monospace;width:max-content">{rows}</pre>'


def shoot_report(browser, folder):
    generated(shutil.copytree(ROOT / "examples", folder), "stats.c", "--html", "report.html")
    page = browser.new_page(viewport={"width": 1000, "height": 600})
    page.goto((folder / "report.html").as_uri())
    page.locator("section.file").screenshot(path=IMAGES / "report.png")


def draw_icon(browser):
    """VS Code takes only a bitmap for the icon of an extension."""
    icons, page = ROOT / "editor-clients/vscode/icons", browser.new_page()
    page.set_content((icons / "ocelot.svg").read_text())
    page.locator("svg").screenshot(path=icons / "ocelot.png", omit_background=True)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        project, extensions = Project(Path(scratch, "radio")), install_extension(Path(scratch))
        pages = {shade: neovim_page(project, shade) for shade in THEMES}  # pynvim cannot run beside Playwright
        with chromium() as browser:
            draw_icon(browser)
            shoot_report(browser, Path(scratch, "examples"))
            for shade, content in pages.items():
                shoot_vscode(browser, extensions, project, shade)
                page = browser.new_page()
                page.set_content(content)
                page.locator("pre").screenshot(path=IMAGES / f"neovim-{shade}.png")
