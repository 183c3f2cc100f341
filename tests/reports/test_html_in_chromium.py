"""The HTML report in a real browser. Without Chromium on PATH these fail."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from initlab.reports.messages import printable
from support.stored_results import HOSTILE, RECORDED, RECORDED_CASE, hostile_copy, report, run, saved

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.fail(f"Install Chromium: none of {', '.join(_NAMES)} is on PATH.", pytrace=False)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Open a report, away from its evidence. Any request but the page's own, and any console error, fails the test."""
    file, requests, errors, pages = tmp_path / "alone" / "report.html", set(), [], []

    def show(folder, **options):
        report(folder, "--html", file)
        pages.append(page := browser.new_page(offline=True, **{"viewport": {"width": 1280, "height": 800}} | options))
        page.on("request", lambda request: requests.add(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))  # what the page's policy blocks shows here
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert (requests, errors) == ({file.as_uri()}, [])


def open_cell(page, word):
    page.locator("#grid").get_by_role("link", name=word).click()
    return page.locator("section:visible")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_click_opens_the_story_the_checks_and_the_evidence(scripts, show):
    page = show(RECORDED, java_script_enabled=scripts)
    expect(page.locator("section:visible")).to_have_count(0)

    cell = open_cell(page, "reproduced")

    expect(cell.get_by_text("Removing an exited init container")).to_be_in_viewport()
    expect(cell.get_by_role("row", name="init-ran-once")).to_contain_text("NOinit ran 3 times")
    cell.get_by_text("events.txt").click()
    expect(cell.get_by_text("Back-off restarting failed container")).to_be_visible()


def test_the_picture_shows_the_second_run_after_the_fault_and_the_fixed_version_beside_it(show):
    buggy, fixed = open_cell(show(RECORDED), "reproduced").get_by_role("img").all()

    first, app, fault, second = (
        buggy.locator(shape).nth(n).bounding_box()
        for shape, n in ((".run", 0), (".run", 1), (".fault", 0), (".again", 0))
    )
    assert first["x"] < app["x"] < fault["x"] < second["x"] < app["x"] + app["width"]
    assert second["y"] < first["y"] < second["y"] + second["height"] < app["y"]
    assert second["height"] > first["height"], "colour alone must not mark it"
    expect(buggy.get_by_text("runs again")).to_be_in_viewport()
    assert fixed.get_attribute("aria-label").startswith("Recorder: init ran once")
    assert fixed.bounding_box()["y"] == buggy.bounding_box()["y"]
    assert fixed.locator("use").evaluate("drawing => drawing.getBBox().width") > 500


def test_the_keyboard_reaches_a_cell_and_comes_back(show, tmp_path):
    cells = {"1.20.3": {"a": "pass", "b": "pass", "c": "error"}, "1.34.3": {"a": "pass", "c": "fail"}}
    page = show(saved(run(cells), tmp_path))

    for key in ("Tab", "ArrowRight", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("section:visible h2")).to_contain_text("FAIL c on 1.34.3")

    page.keyboard.press("Escape")
    expect(page.locator("#grid a:focus")).to_contain_text("FAIL")
    expect(page.locator("section:visible")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#grid a:focus")).to_contain_text("ERROR")


def test_a_flaky_cell_shows_an_attempt_of_each_verdict(show, tmp_path):
    cell = open_cell(show(saved(run("pass pass fail"), tmp_path)), "FLAKY")

    expect(cell.locator("h3")).to_have_text(["Attempt 3: fail", "Attempt 1: pass"])


def test_thirteen_targets_fit_on_a_laptops_screen(show, tmp_path):
    cells = {f"1.{20 + n}.3": {RECORDED_CASE: "reproduced"} for n in range(13)}

    page = show(saved(run(cells), tmp_path), viewport={"width": 1440, "height": 800})

    expect(page.locator("#grid a").last).to_be_in_viewport(ratio=1)


def test_a_phone_scrolls_the_tables_not_the_page(show):
    page = show(RECORDED, viewport={"width": 375, "height": 700})

    open_cell(page, "reproduced")

    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_names_and_logs_stay_text_even_without_the_pages_policy(show, tmp_path):
    page = show(hostile_copy(tmp_path / "run"), bypass_csp=True)

    cell = open_cell(page, "reproduced")

    assert page.locator("#grid tbody th").text_content() == printable(HOSTILE) + RECORDED_CASE
    assert set(cell.locator("details pre").all_text_contents()) == {f"```\n{printable(HOSTILE)}\n"}
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title() == "initlab: 1 case on 2 targets"
