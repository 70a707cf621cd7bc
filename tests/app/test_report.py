"""The HTML pages, in headless Chromium."""

import base64
import io
import shlex
from pathlib import Path
from urllib.parse import unquote, urlparse

import clips
import numpy as np
import pytest
from browser import browser, evaluate, show, value
from PIL import Image, ImageSequence
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import QUANTIZE, assert_close, photo, ramp, records, rgba, run, save, with_alpha

AWKWARD = "<img src=x onerror=document.title='x'> \"&amp; ü#?.png"


def embedded(selector):
    return base64.b64decode(value(f"all('{selector}')[0].src").split(",")[1])


def element(selector):
    return browser().find_element("css selector", selector)


@pytest.fixture
def phone():
    browser().execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": True})
    browser().execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    yield
    browser().execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    browser().execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_page_for_one_image():
    options = [save(AWKWARD, with_alpha(photo())), "--method", "meanshift", "--bandwidth", "30"]
    run("compress", *options, "--report", "r.html")
    found = evaluate("r.html", """{
      title: document.title,
      command: all('#command')[0].textContent,
      counts: ['.swatches li', '.centre', '.window'].map((selector) => all(selector).length),
      axes: all('.axis').map((text) => text.textContent),
      meanings: Object.fromEntries(all('dt').map((t) => [t.textContent, t.nextSibling.innerText])),
      shares: all('.swatches b').map((share) => share.textContent),
    }""")
    assert found["title"] == AWKWARD
    assert shlex.split(found["command"])[1:] == ["compress", *options, "--report", "r.html"]
    visible = found["counts"][0] - 1
    assert visible > 1 and found["counts"][1:] == [3 * visible] * 2
    assert set(found["axes"]) == {"Red", "Green", "Blue"}
    assert "Higher is better" in found["meanings"]["SSIM"] and "bandwidth" in found["meanings"]
    counts = np.bincount(np.ravel(Image.open(next(Path().glob("*.labels.png")))))[1:]
    shares = [f"{100 * count / counts.sum():.1f}%" for count in sorted(counts, reverse=True)]
    assert found["shares"] == [*shares, "invisible"]
    value("all('.swatches li')[0].focus()")
    assert value("all('.centre.lit').length") == 3


def test_zoom_shows_the_outputs_own_pixels():
    exif = Image.Exif()
    exif[0x10F] = "secret"
    run("quantize", save("a.png", photo(1500, 1000), exif=exif), "-o", "b.png", "-k", 8, "--report",
        "r.html")
    show("r.html")
    assert embedded(".after img") == Path("b.png").read_bytes()
    assert b"secret" not in embedded(".before img")
    assert value("all('.after img')[0].width <= all('#viewer')[0].clientWidth")
    element(".divider").send_keys(Keys.HOME)
    element("[data-zoom='8']").click()
    left = "parseInt(all('.after img')[0].style.left)"
    start = value(left)
    element("#viewer").send_keys(Keys.ARROW_RIGHT)
    ActionChains(browser()).drag_and_drop_by_offset(element("#viewer"), 24, 0).perform()
    assert value(left) == start - 64 + 24 and value("all('#zoom')[0].value") == "800%"
    shown = rgba(Image.open(io.BytesIO(element("#viewer").screenshot_as_png)))[60:300, 60:500]
    assert set(map(tuple, shown.reshape(-1, 4))) <= set(map(tuple, rgba("b.png").reshape(-1, 4)))
    assert (np.diff(np.flatnonzero(np.diff(shown, axis=1).any(axis=(0, 2)))) % 8 == 0).all()
    for keys, zoom in (("+", "1600%"), ("1", "100%"), ("++-", "200%")):
        element("#viewer").send_keys(keys)
        assert value("all('#zoom')[0].value") == zoom


def test_the_divider_and_the_backgrounds(phone):
    run("quantize", save("a.png", with_alpha(photo())), "-o", "b.png", "--report", "r.html")
    show("r.html")
    for keys, place in ((Keys.ARROW_LEFT, 45), (Keys.SHIFT + Keys.ARROW_RIGHT, 46),
                        (Keys.PAGE_UP, 71), (Keys.END, 100), (Keys.HOME, 0)):
        element(".divider").send_keys(keys)
        assert f"{100 - place}%" in value("getComputedStyle(all('.before')[0]).clipPath")
    element("#background").send_keys("dark")
    assert value("getComputedStyle(all('.after img')[0]).backgroundColor") == "rgb(17, 17, 17)"
    assert value("document.documentElement.scrollWidth") == 390


def read_canvas(layer):
    address = value(f"all('.{layer} canvas')[0].toDataURL()")
    return rgba(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))


def wait_for_frame(index):
    WebDriverWait(browser(), 30).until(
        lambda _: element("#position").text.startswith(f"Frame {index},"))


def assert_figures_match_compare(source, output):
    shown = value("all('dd b').map((figure) => figure.textContent)")
    for line in run("compare", source, output).stdout.decode().splitlines():
        assert line[18:] in shown, line


def test_an_animation_steps_beside_its_source():
    frames = clips.ball(8) + clips.pan(12)
    run("quantize", clips.animation("a.png", frames), "-o", "b.gif", "--report", "r.html")
    show("r.html")
    assert_figures_match_compare("a.png", "b.gif")
    wait_for_frame(2)  # It plays.
    worst = records("compare", "a.png", "b.gif")[0]["worst_frame"]
    results = [rgba(frame) for frame in ImageSequence.Iterator(Image.open("b.gif"))]
    element("#worst").click()
    for keys, offset in (("", 0), (".", 1), (",,,", -2), ("." * 13, 11)):
        element("#play").send_keys(keys)
        index = (worst + offset) % len(frames)
        wait_for_frame(index)
        assert_close(read_canvas("before"), rgba(frames[index]))
        assert_close(read_canvas("after"), results[index])
    assert element("#play").text == "Play"
    chart = element("#scores")
    ActionChains(browser()).move_to_element_with_offset(chart, 3, 0).click().perform()
    wait_for_frame(10)


def test_a_clips_source_has_the_chosen_rate_and_width():
    [made] = records("animate", clips.folder(clips.pan(20, 200, 150)), "-o", "b.gif",
                     "--max-bytes", "30k", "--report", "r.html")
    show("r.html")
    element("#worst").click()
    wait_for_frame(made["worst_frame"])
    assert f"{made['least_quality']:.1f}" in element("#position").text
    assert read_canvas("before").shape[1] == made["chosen_width"]
    assert value("all('#frames p').length") == 10


def test_the_error_map_zooms_and_keys_work_after_a_button():
    run("quantize", save("a.png", photo(300, 200)), "-o", "b.png", "-k", 8, "--report", "r.html")
    show("r.html")
    assert_figures_match_compare("a.png", "b.png")
    assert not element(".errors img").is_displayed()
    element("#show-errors").click()
    element("[data-zoom='8']").click()
    ActionChains(browser()).send_keys("-").perform()
    assert element(".errors img").is_displayed() and element(".errors img").size["width"] == 1200


def test_a_phone_scrolls_over_the_viewer_and_pinches_it(phone):
    run("quantize", save("a.png", photo(300, 200)), "-o", "b.png", "--report", "r.html")
    show("r.html")

    def swipe(*paths):
        for step in range(9):
            points = [{"x": x + step * across, "y": y + step * down, "id": finger}
                      for finger, (x, y, across, down) in enumerate(paths)]
            browser().execute_cdp_cmd("Input.dispatchTouchEvent", {
                "type": "touchMove" if step else "touchStart", "touchPoints": points})
        browser().execute_cdp_cmd("Input.dispatchTouchEvent",
                                  {"type": "touchEnd", "touchPoints": []})

    swipe((80, 300, -4, 0), (120, 300, 4, 0))
    assert int(element("#zoom").text[:-1]) > 200 and value("visualViewport.scale") == 1
    element("[data-zoom='fit']").click()
    swipe((80, 400, 0, -20))
    WebDriverWait(browser(), 30).until(lambda _: value("scrollY") > 50)


def test_a_rotated_webp_is_shown_upright():
    exif = Image.Exif()
    exif[0x112] = 6
    run("quantize", save("a.webp", photo(60, 40), exif=exif), "-o", "b.png", "--report", "r.html")
    assert evaluate("r.html", "all('.before img').map((i) => i.naturalHeight)") == [60]


def test_the_page_for_data():
    np.save("a.npy", np.random.default_rng(0).normal(size=(200, 2)) + [[0, 0], [9, 9]] * 100)
    run("cluster", "a.npy", "--method", "meanshift", "--bandwidth", 3, "--report", "r.html")
    assert evaluate("r.html", "['.pixel', '.centre', '.window'].map((s) => all(s).length)") == [
        200, 2, 2]


def test_the_contact_sheet_sorts_and_links():
    save(f"in/{AWKWARD}", photo(60, 40))
    save("in/large.png", photo(300, 200))
    save("in/exact.png", ramp() & 0xC0)
    Path("in/<b>.png").write_text("broken")
    run("batch", "in", "-o", "out", *QUANTIZE, "-k", 16, "--report", "pages/r.html", status=1)
    show("pages/r.html")

    def sorted_by(column):
        element(f"th:nth-child({column}) button").send_keys(Keys.ENTER)
        return value("all('td:first-child').map((cell) => cell.textContent)")

    assert sorted_by(5) == ["exact.png", AWKWARD, "large.png", "<b>.png"]
    for column in (8, 9):
        assert sorted_by(column)[2] == "exact.png" == sorted_by(column)[0]
    assert "1 failed" in element("#totals").text
    links = value("all('a').map((link) => link.href)")
    assert len(links) == 6 and all(Path(unquote(urlparse(link).path)).exists() for link in links)


def test_the_contact_sheet_on_a_phone(phone):
    for i in range(12):
        save(f"in/holiday pictures/a rather long name {i}.png")
    run("batch", "in", "-o", "out", "--report", "r.html")
    show("r.html")
    assert value("document.documentElement.scrollWidth") == 390
    assert value("all('td')[0].clientHeight") < 50
    assert value("(scrollTo(0, 600), all('thead')[0].getBoundingClientRect().top)") == 0
    assert value("""[...Array(80).keys()].every((step) => (scrollTo(0, 600 + 2 * step),
      [30, 120, 200].every((x) => document.elementFromPoint(x, 10).closest('thead'))))""")
