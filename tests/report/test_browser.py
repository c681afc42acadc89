"""The report, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM and "CI" not in os.environ, reason="needs Chromium on PATH"
)


@pytest.fixture(scope="module", params=["examples", "awkward"])
def page(request):
    report = request.getfixturevalue(request.param).results / "report.html"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM or "chromium")
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.problems = []
        page.on("console", lambda message: page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("dialog", lambda dialog: (page.problems.append("a dialog"), dialog.dismiss()))
        page.on(
            "request", lambda sent: sent.url == report.as_uri() or page.problems.append(sent.url)
        )
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        yield page
        browser.close()


def test_it_is_offline_and_quiet(page):
    assert page.problems == []


def test_every_image_loads_and_is_described(page):
    images = page.evaluate(
        "[...document.images].map(i => [i.naturalWidth, i.alt, i.nextElementSibling.textContent])"
    )
    assert len(images) > 5
    assert all(width > 0 and alt and caption for width, alt, caption in images)


def test_nothing_overflows_a_phone_and_every_link_lands(page):
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.evaluate(
        "[...document.links].every(a => document.getElementById(a.getAttribute('href').slice(1)))"
    )


def test_each_slider_draws_every_step_from_the_prior_on(page):
    figures = page.locator(".slider").all()
    assert len(figures) >= 2
    for figure in figures:
        pictures = figure.evaluate("""figure => {
            const slider = figure.querySelector("input");
            return Array.from({length: Number(slider.max) + 1}, (_, step) => {
                slider.value = step;
                slider.dispatchEvent(new Event("input"));
                return figure.querySelector(".panes").innerHTML;
            });
        }""")
        assert len(set(pictures)) == len(pictures) > 30
        assert not any("NaN" in picture for picture in pictures)
        before = figure.screenshot()
        figure.locator("input").fill("0")
        assert figure.screenshot() != before
        assert figure.locator("output").text_content().startswith("The prior")
    assert page.problems == []


def test_users_text_makes_no_element(page):
    assert page.locator("b, img[onerror]").count() == 0
    assert page.locator("script:not([type])").count() == 1
