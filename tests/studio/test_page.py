"""The studio's page in Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.studio.conftest import ADAPTER

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.xdist_group("studio"), pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, studio):
    """The page with its first takes. It must raise no error, and ask nothing of another address."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, errors, urls = context.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
    page.goto(studio.url)
    expect(page.locator(".take")).to_have_count(4)
    yield page
    context.close()
    assert errors == [] and all(url.startswith(studio.url) for url in urls)


def after(page, action):
    """Act, and return the request for takes that follows and its takes, once the page shows them."""
    with page.expect_response("**/api/takes") as caught:
        action()
    expect(page.locator("#takes")).to_have_attribute("aria-busy", "false")
    return caught.value.request.post_data_json, caught.value.json().get("takes")


def pictures(page):
    return [canvas.evaluate("canvas => canvas.toDataURL()") for canvas in page.locator(".take canvas").all()]


def test_four_different_takes_play(page):
    first = pictures(page)
    assert len(set(first)) == 4
    expect(page.locator("#scrub")).not_to_have_value(page.input_value("#scrub"))
    assert set(pictures(page)).isdisjoint(first)


def test_a_prompt_stays_text(page):
    prompt = '<img src=x onerror="document.title=1"> waves</script>'
    page.get_by_label("Prompt").first.fill(prompt)
    after(page, lambda: page.keyboard.press("Enter"))
    expect(page.locator("#title")).to_have_text(prompt)
    assert page.locator("main img").count() == 0 and page.title() == "stickgen studio"


def test_a_path_is_drawn_and_followed(page):
    page.click("#path summary")
    box = page.locator("#floor").bounding_box()
    ahead_and_right = {"x": box["width"] * 0.625, "y": box["height"] * 0.5}
    request, takes = after(page, lambda: page.click("#floor", position=ahead_and_right))
    assert request["path"][-1] == pytest.approx([-1, 2], abs=0.15)
    assert takes[0]["scene"]["frames"][-1][0][::2] == pytest.approx(request["path"][-1], abs=0.2)


def test_prompts_chain_and_models_stand_side_by_side(page):
    page.click("#chain")
    page.keyboard.type("a person waves")
    _, takes = after(page, lambda: page.keyboard.press("Enter"))
    assert len(takes[0]["scene"]["frames"]) == 7 * 25
    after(page, lambda: page.select_option("#other", ADAPTER))
    expect(page.locator(".seed").first.locator(".name")).to_have_text(["Seed 0 · starter", "Seed 0 · adapters/style"])


def test_more_like_one_take_stays_near_it(page):
    _, first = after(page, lambda: page.click("#more"))
    page.locator(".take").nth(2).click()
    request, varied = after(page, lambda: page.click("#vary"))
    assert request["like"] == first[2]["id"]
    source = np.array(first[2]["scene"]["frames"])
    near, far = ([abs(take["scene"]["frames"] - source).mean() for take in group] for group in (varied, first))
    assert 0 < np.mean(near) < np.sum(far) / 3


def test_the_keyboard_alone_reaches_a_download_and_the_command(page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.keyboard.type("a person jogs")
    after(page, lambda: page.keyboard.press("Enter"))
    tab_to("#loop")
    assert after(page, lambda: page.keyboard.press("Space"))[0]["loop"]
    tab_to("#path summary")
    page.keyboard.press("Enter")
    tab_to("#floor")
    for _ in range(8):
        page.keyboard.press("ArrowUp")
    assert after(page, lambda: page.keyboard.press("Enter"))[0]["path"] == [[0, 0], [0, 4]]
    tab_to("[name=take]")
    page.keyboard.press("ArrowRight")
    tab_to("#download")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename.startswith("jogs-1.")
    tab_to("#copy")
    page.keyboard.press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert "--seed 1 --loop --path '0,0 0,4'" in page.evaluate("navigator.clipboard.readText()")


def test_a_refusal_is_shown_and_the_takes_stay(page):
    page.click("#path summary")
    page.select_option("#span", "32")
    page.click("#floor", position={"x": 20, "y": 20})
    page.locator(".seconds").fill("1")
    page.click("#generate")
    expect(page.get_by_role("alert")).to_contain_text("m/s")
    expect(page.locator(".take")).to_have_count(4)


def test_nothing_overflows_at_phone_width(page):
    after(page, lambda: page.select_option("#other", ADAPTER))
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#path summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert all(canvas.bounding_box()["width"] > 120 for canvas in page.locator(".take canvas").all())
