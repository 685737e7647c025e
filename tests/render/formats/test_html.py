import re
import shutil
import struct
import zlib

import pytest

from reprorun.render import render_bisection, render_night, render_run
from tests.render import samples
from tests.render.samples import cell, run

HOSTILE_PAGES = {
    "run": lambda: render_run(samples.hostile_run(), "html"),
    "night": lambda: render_night(samples.hostile_night(), "html"),
    "bisection": lambda: render_bisection(samples.hostile_bisection(), "html"),
}


def png():
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 3, 1, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(4)),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("kind", HOSTILE_PAGES)
def test_markup_is_escaped_and_links_lead_somewhere_safe(kind):
    html = HOSTILE_PAGES[kind]()
    assert html.startswith("<!doctype html>")
    assert "&lt;script&gt;window.pwned" in html
    assert (html.count("<script"), html.count("<img")) == (1, 0)
    for address in re.findall(r'<a href="([^"]*)"', html):
        assert address.startswith("https://example.org/") or html.count(f'id="{address[1:]}"') == 1


def test_only_real_png_files_are_embedded():
    html = render_run(run(cell()), "html", figures={1: {"plot.png": png(), "fake.png": b"<svg onload=x>"}})
    assert re.findall(r'<img src="data:image/png;base64,[^"]+" alt="([^"]+)"', html) == ["plot.png"]


def test_a_lock_is_written_once_and_logs_share_a_budget():
    cells = (cell(n, packages={"six": "1.16"}, stdout="x" * 100_000 + "end") for n in range(1, 101))
    html = render_run(run(*cells), "html")
    assert html.count("six==1.16") == 1
    assert html.count("xend") == 100
    assert len(html) < 4_000_000


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "The browser tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page offline. It must log no error and request nothing."""
    contexts, trouble = [], []

    def open_page(html, **options):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", HOSTILE_PAGES)
def test_markup_stays_text_in_a_browser(visit, kind):
    page = visit(HOSTILE_PAGES[kind](), viewport={"width": 400, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert "</pre></details><script>window.pwned=1</script>" in page.inner_text("#cell-1")
    assert page.evaluate("window.pwned") is None
    assert page.locator("img, [onmouseover], [onerror]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@pytest.mark.slow
def test_the_policy_stops_a_script_that_got_past_escaping(browser):
    page = browser.new_page()
    page.set_content(
        render_run(run(cell()), "html").replace("<main>", "<main><script>window.pwned=1</script>")
    )
    assert page.evaluate("window.pwned") is None
    assert page.is_visible("#theme")


@pytest.mark.slow
def test_a_large_night_by_keyboard(visit):
    page = visit(render_night(samples.night(500, 90), "html"))
    assert page.locator("#grid tbody svg").count() == 500
    assert page.locator("*").count() < 20_000
    page.keyboard.press("/")
    page.keyboard.type("steady-499")
    assert page.inner_text("#shown") == "1 of 500 rows"
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("#cell-499[open] > summary:focus")
    page.keyboard.press("Enter")
    assert page.locator("#cell-499[open]").count() == 0
    page.fill("#filter", "")
    page.check("#notable")
    assert page.locator("#grid tbody tr:visible").count() == 6


@pytest.mark.slow
def test_light_and_dark(visit):
    def background(page):
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    html = render_run(samples.crash_run(), "html")
    light, dark = visit(html, color_scheme="light"), visit(html, color_scheme="dark")
    assert background(light) != background(dark)
    light.click("#theme")
    assert background(light) == background(dark)


@pytest.mark.slow
def test_logs_and_figures_open_without_scripts(visit):
    html = render_run(run(cell(stdout="drawn")), "html", figures={1: {"plot.png": png()}})
    page = visit(html, java_script_enabled=False)
    page.click("#cell-1 > summary")
    assert "drawn" in page.inner_text("#cell-1")
    assert page.evaluate("document.images[0].naturalWidth") == 3
