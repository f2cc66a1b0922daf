"""Real VS Code with the packaged extension, driven by keys and clicks."""

import re

import pytest
from editors.project import GRADE, scores_in
from editors.vscode import chromium, expect, install_extension, package_clangd, vscode

from support import commit, generated, passing_tests, until

pytestmark = pytest.mark.editor


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def start(browser, tmp_path_factory):
    extensions = install_extension(tmp_path_factory.mktemp("vscode"))
    return lambda project, *settings, **options: vscode(browser, extensions, project.root, *settings, **options)


def test_from_the_picker_through_a_bad_range_to_the_testing_view(start, project):
    with start(project) as window:
        window.open("grade.c")
        expect(window.lens("Generate TC for grade")).to_be_visible()
        window.command("Ocelot: Generate TC for…")
        expect(window.choices).to_contain_text(["int grade(int score)", "long twice(int value)"])
        window.press("Enter")

        field, complaint = window.form.get_by_label("score", exact=True), window.form.locator(".field .error:visible")
        expect(field).to_be_focused()
        window.type("60..40")
        expect(complaint).to_contain_text("bounds are reversed. Type 40..60.")
        window.press("Enter")
        field.fill("40..60")
        expect(complaint).to_have_count(0)
        assert not project.tests.exists()
        window.press("Enter")
        expect(window.notification("3 of 4 branches")).to_be_visible()
        window.shows("test_grade.c")

        scores = scores_in(project.tests)
        assert 40 <= scores[0] < 50 <= scores[-1] <= 60
        assert passing_tests(project.tests) == len(scores)
        assert re.search(r"score\s*= 40\.\.60", project.ranges.read_text())

        window.open("grade.c")
        until(lambda: sorted(window.gutter()) == ["covered", "covered", "partial"], window.gutter)
        window.command("Testing: Focus on Test Explorer View")
        window.command("Test: Run All Tests")
        expect(window.page.locator(".result-summary")).to_contain_text(f"{len(scores)}/{len(scores)}")


def test_inline_tests_are_one_step_to_undo(start, project):
    with start(project) as window:
        window.open("grade.c")
        window.line("return 0;").click()
        window.command("Ocelot: Insert TC Here")
        expect(window.notification("4 of 4 branches")).to_be_visible()
        window.save()
        assert passing_tests(project.source, "-DOCELOT_TEST_GRADE") == len(scores_in(project.source)) >= 3
        window.press("Control+z")
        window.save()
        assert project.source.read_text() == GRADE


def quick_fix(window, text, title):
    window.line(text).first.click()
    window.command("Quick Fix...")
    window.page.locator(".action-widget .monaco-list-row", has_text=title).wait_for()
    while title not in window.page.locator(".action-widget .monaco-list-row.focused").inner_text():
        window.press("ArrowDown")
    window.press("Enter")


def test_from_an_edit_through_its_difference_to_a_test_that_is_then_accepted(start, project):
    commit(project.root)
    with start(project) as window:
        window.open("grade.c")
        window.line("score >= 50").click()
        window.press("End")
        window.press("ArrowLeft")
        window.type(" + 1")
        window.lens("Compare with HEAD").click()
        expect(window.notification("grade(50): was 1, now 0")).to_be_visible()
        expect(window.editor.locator(".squiggly-warning")).to_have_count(1)
        quick_fix(window, "score >= 50", "expects the old result (1)")
        window.shows("test_grade.c")
        assert passing_tests(project.tests) == 1

        window.open("grade.c")
        window.save()
        window.lens("Run 1 test").click()
        expect(window.notification("1 of 1 test failed").locator(".codicon-error")).to_be_visible()
        quick_fix(window, "int grade(", "one by one")
        window.notification("(1 of 1): grade(50): was 1, now 0").get_by_role(
            "button", name="Accept the new value"
        ).click()
        expect(window.notification("1 test accepted")).to_be_visible()
        window.command("File: Save All Files")
        until(lambda: "grade(50), 0" in project.tests.read_text())


def test_beside_clangd_a_finding_is_a_warning_that_its_range_clears(browser, project, tmp_path):
    ranges = project.add_share()
    extensions = install_extension(tmp_path, package_clangd(tmp_path / "clangd"))
    with vscode(browser, extensions, project.root) as window:
        warnings = window.editor.locator(".squiggly-warning")
        window.open("share.c")
        expect(warnings).to_have_count(1)  # clangd's
        window.lens("Generate TC for share").click()
        notice = window.notification("1 finding: share divides by zero")
        expect(notice.locator(".codicon-warning")).to_be_visible()
        expect(notice).to_have_class(re.compile("expanded"))
        window.shows("test_share.c")

        window.open("share.c")
        expect(warnings).to_have_count(2)
        window.command("Go to Symbol in Editor...")
        expect(window.choices.filter(has_text="share")).to_have_count(1)
        window.press("Escape")
        quick_fix(window, "return SLICES", "Limit the inputs to guests=1..INT_MAX")
        expect(warnings).to_have_count(1)
        assert "guests = 1..INT_MAX" in ranges.read_text()

        window.page.locator(".view-line span", has_text="share").last.click()
        window.press("Home")
        window.press("Control+ArrowRight")
        window.press("ArrowRight")
        window.press("ArrowRight")
        window.command("Rename Symbol")  # clangd does this
        expect(window.page.locator(".rename-box input")).to_be_focused()
        window.page.locator(".rename-box input").fill("portion")
        window.press("Enter")
        expect(window.editor.locator(".squiggly-info")).to_have_count(1)
        quick_fix(window, "int portion(", "Carry the ranges of share over to portion")
        until(lambda: "[portion]" in ranges.read_text())


def test_the_form_moves_a_range_to_a_renamed_parameter_and_opens_no_second_tab(start, project):
    generated(project.root, "grade.c", "-f", "twice")
    project.ranges.write_text("[grade]  # int grade(int mark)\nmark = 40..60\n")
    with start(project) as window:
        window.open("grade.c")
        window.lens("Generate TC for twice").click()
        window.shows("test_grade.c")
        window.open("grade.c")
        window.lens("With ranges…").click()
        window.form.get_by_role("button", name="Move mark to score").click()
        expect(window.form.get_by_label("score", exact=True)).to_have_value("40..60")
        window.form.get_by_role("button", name="Generate").click()
        expect(window.notification("3 of 4 branches")).to_be_visible()
        window.shows("test_grade.c")
        expect(window.tabs("test_grade.c")).to_have_count(1)
    assert project.ranges.read_text().endswith(")\nscore = 40..60\n")


def test_inline_tests_are_found_unopened_and_their_run_is_measured(start, project):
    generated(project.root, "grade.c", "-f", "grade", "--inline", "--range", "score=60")
    with start(project) as window:
        window.open("frame.c")
        window.command("Testing: Focus on Test Explorer View")
        expect(window.page.locator(".test-explorer").get_by_text("grade.c", exact=True)).to_be_visible()
        window.command("Test: Run All Tests with Coverage")
        expect(window.notification("covered 4 of 7 lines and 2 of 4 branches")).to_be_visible()
        expect(window.page.locator(".test-coverage-list-item", has_text="grade.c")).to_be_visible()


def test_a_header_that_changes_on_disk_makes_the_coverage_stale(start, project):
    project.add_share().write_text("[share]\nguests = 1..9\n")
    with start(project) as window:
        window.open("share.c")
        window.lens("Generate TC for share").click()
        window.shows("test_share.c")
        window.open("share.c")
        until(lambda: window.gutter() == ["covered"], window.gutter)
        (project.root / "share.h").write_text("#define SLICES 8\n")
        until(lambda: window.gutter() == [], window.gutter)
        expect(window.editor.locator(".codelens-decoration", has_text="(stale)")).to_be_visible()


def test_from_a_header_to_the_tests_of_its_api_and_gutters_in_its_source(start, project):
    tests = project.make_library()
    with start(project) as window:
        window.open("grade.h")
        window.lens("Generate tests for this API").click()
        expect(window.notification("2 of 2 public functions")).to_be_visible(timeout=60_000)
        window.shows("test_grade_api.c")
        window.open("grade.c")
        until(lambda: set(window.gutter()) == {"covered"}, window.gutter)
    assert passing_tests(tests, project.source) >= 4


def test_markup_from_the_source_stays_text_and_progress_can_be_cancelled(start, project):
    project.source.write_text('int grade(int score, const char mark[sizeof "<b>x</b>"]) { return score + *mark; }\n')
    project.hold_runs()
    with start(project) as window:
        window.open("grade.c")
        window.lens("With ranges…").click()
        expect(window.form.locator(".signature")).to_contain_text("<b>x</b>")
        expect(window.form.locator("b")).to_have_count(0)

        window.form.get_by_role("button", name="Generate").click()
        compiler = project.held_process()
        window.notification("Generating tests for grade").get_by_role("button", name="Cancel").click()
        until(lambda: not compiler.exists())
    assert not project.tests.exists()


def test_a_missing_server_says_how_to_install_it(start, project):
    with start(project, with_server=False) as window:
        window.open("grade.c")
        expect(window.notification("pipx install")).to_be_visible()


def test_an_untrusted_workspace_runs_nothing(start, project):
    started = project.root / "started"
    (spy := project.root / ".venv/bin/ocelot").parent.mkdir(parents=True)
    spy.write_text('#!/bin/sh\ntouch "$(dirname "$0")/../../started"\n')
    spy.chmod(0o755)
    with start(project, {"security.workspace.trust.enabled": True}, with_server=False) as window:
        window.open("grade.c")
        window.command("Ocelot: Generate TC for…")
        expect(window.notification("has to be trusted")).to_be_visible()
    assert not started.exists()
