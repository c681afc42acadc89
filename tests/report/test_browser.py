"""The report in a real browser, on a desk and on a phone."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM and "CI" not in os.environ, reason="needs Chromium on PATH"
)
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
CUT_OFF = """() => [...document.querySelectorAll("td")].filter(cell => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    const [box, frame] = [text, cell.closest(".scroll")].map(one => one.getBoundingClientRect());
    return cell.checkVisibility() && box.right > Math.min(frame.right, innerWidth) + 1;
}).map(cell => cell.textContent)"""
BROKEN_NUMBERS = r"""() => {
    const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode, range = document.createRange();
        if (!node.parentElement.closest("td:not(.words)")) continue;
        for (const found of node.data.matchAll(/−?[\d.]+/g)) {
            range.setStart(node, found.index);
            range.setEnd(node, found.index + found[0].length);
            if (range.getClientRects().length > 1) broken.push(found[0]);
        }
    }
    return broken;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM or "chromium")
        yield browser
        browser.close()


@pytest.fixture(scope="module", params=[1280, 390])
def visit(request, browser, tmp_path_factory):
    """Opens a report that was sent on alone, and checks that it stayed offline and quiet."""
    width, problems = request.param, []
    context = browser.new_context(
        viewport={"width": width, "height": 800},
        has_touch=width < 500,
        permissions=["clipboard-read"],
    )
    page = context.new_page()
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.endswith(".html") or problems.append(sent.url))

    def opened(project):
        alone = tmp_path_factory.mktemp("sent") / "report.html"
        page.goto(shutil.copy(project.results / "report.html", alone).as_uri())
        return page

    yield opened
    context.close()
    assert problems == []


@pytest.fixture
def page(visit, mixed):
    return visit(mixed)


@pytest.fixture(params=["mixed", "awkward"])
def any_page(request, visit):
    return visit(request.getfixturevalue(request.param))


def test_it_opens_with_the_tally_the_doubts_and_the_winner(page):
    tally = "1 of 4 passed, 1 failed, 1 with the verdict warn, 1 unverified; 2 model warnings."
    expect(page.locator("h1 + p")).to_have_text(tally)
    expect(page.locator("h1 + p")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("failed for hasty")
    expect(page.locator(".winner")).to_contain_text("clinics predicts best")
    assert page.locator("article header a").all_inner_texts()[:3] == ["hasty", "short", "robust"]
    looks = {
        page.locator(f"h2 .badge.{verdict}").first.evaluate("one => getComputedStyle(one).color")
        for verdict in ("pass", "warn", "fail", "unverified")
    }
    assert len(looks) == 4


def test_each_section_opens_with_a_finding_and_shows_no_internal_name(page):
    openings = page.locator("section[id^=entry] > h2 + .finding").all_inner_texts()
    assert len(openings) == 8
    assert all(re.search(r"\d", text) for text in openings)
    page.evaluate(OPEN_FOLDS)
    assert re.findall(r"\b(?:coef|sd|cor)\[.*|.*\[T\..*", page.inner_text("main")) == []


def test_every_image_loads_and_is_described(any_page):
    images = any_page.evaluate(
        "[...document.images].map(i => [i.naturalWidth, i.alt, i.nextElementSibling.textContent])"
    )
    assert len(images) > 3
    assert all(width > 0 and alt and caption for width, alt, caption in images)


def test_nothing_is_cut_off_with_the_folds_shut_or_open(any_page):
    assert any_page.evaluate(CUT_OFF) == []
    any_page.evaluate(OPEN_FOLDS)
    any_page.wait_for_function(f"() => ({CUT_OFF})().length === 0")
    assert any_page.evaluate(BROKEN_NUMBERS) == []
    assert any_page.evaluate("document.documentElement.scrollWidth - innerWidth") == 0


def test_a_row_that_becomes_a_card_keeps_its_headings(page):
    table = page.locator("#entry-relapse .table", has_text="Predictions of").locator("table")
    shown = table.evaluate(
        "table => [...table.rows[1].cells].map(c => getComputedStyle(c, '::before').content)"
    )
    if page.viewport_size["width"] < 500:
        assert shown == [f'"{text}"' for text in table.locator("th").all_text_contents()]
    else:
        assert set(shown) == {"none"}


def test_the_contents_are_a_tap_away_and_every_link_lands(page):
    page.locator("#provenance").scroll_into_view_if_needed()
    if page.viewport_size["width"] < 500:
        expect(page.locator(".to-contents")).to_be_in_viewport()
        page.locator(".to-contents").tap()
    link = page.get_by_role("navigation").get_by_role("link", name="clinics")
    expect(link).to_be_in_viewport()
    link.click()
    expect(page.locator("#entry-clinics h2")).to_be_in_viewport()
    assert page.evaluate("""[...document.links].every(
        a => a.download || document.getElementById(a.getAttribute("href").slice(1)))""")


def test_a_figure_enlarges_and_closes(page):
    image, large = page.locator("#entry-relapse img").first, page.locator("dialog img")
    image.click()
    assert large.bounding_box()["width"] > max(1.3 * image.bounding_box()["width"], 800)
    assert large.get_attribute("src") == image.get_attribute("src")
    page.get_by_role("button", name="Close").click()
    expect(large).to_have_count(0)


def test_downloads_are_the_runs_own_files(page, mixed):
    assert page.locator("figure:not(.slider):not(:has(a[download]))").count() == 0
    files = {"CSV": "estimates.csv", "LaTeX": "estimates.tex", "PNG": "fit.png", "PDF": "fit.pdf"}
    for kind, file in files.items():
        with page.expect_download() as download:
            page.locator("#entry-relapse").get_by_role("link", name=kind).first.click()
        (stored,) = mixed.results.glob(f"*/relapse/{file}")
        assert download.value.suggested_filename == f"relapse-{file}"
        assert download.value.path().read_bytes() == stored.read_bytes()


def pasted(page, figure):
    figure.get_by_role("button", name="Copy").click()
    text = page.evaluate("navigator.clipboard.readText()")
    return [line.split("\t") for line in text.split("\n")]


def test_a_table_copies_with_each_number_under_its_heading(page, mixed):
    headings, *rows = pasted(page, page.locator("#entry-short .table").first)
    table, stored = pd.DataFrame(rows, columns=headings), mixed.table("analyses/short/exact.csv")
    assert list(table["Parameter"]) == ["Intercept", "Treatment: placebo", "Age (years)", "σ"]
    for heading in ("Mean", "SD"):
        assert np.allclose(table[heading].astype(float), stored[heading.lower()], atol=1e-3)
    assert (table["Mean"].astype(float) < 0).any()


def test_users_text_makes_no_element_and_pastes_as_no_formula(visit, awkward):
    page = visit(awkward)
    assert page.locator("b, img[onerror]").count() == 0
    assert page.locator("script:not([type])").count() == 1
    assert "'=1+1" in [row[0] for row in pasted(page, page.locator("#entry-names .table").first)]


def test_a_logistic_model_names_its_success_and_gives_odds_ratios(page, mixed):
    section = page.locator("#entry-relapse")
    expect(section.locator(".finding").first).to_contain_text("the odds that relapse is yes")
    medians = mixed.table("analyses/relapse/reference.csv")["median"]
    for caption in ("Estimates, from", "Differences in the chance"):
        headings, *rows = pasted(page, section.locator(".table", has_text=caption))
        (row,) = (row for row in rows if "placebo" in " ".join(row[:2]))
        assert headings[-1].startswith("Odds ratio")
        ratio = row[-1].split()[0]
        decimals = len(ratio.partition(".")[2])
        assert ratio == f"{np.exp(medians['coef[arm[T.placebo]]']):.{decimals}f}"


def test_the_sliders_step_can_be_copied_and_its_animation_downloaded(page, mixed):
    figure = page.locator("#entry-level .slider")
    assert [row[0] for row in pasted(page, figure)] == ["Coefficient", "Intercept"]
    with page.expect_download() as download:
        figure.get_by_role("link", name="GIF").click()
    stored = mixed.results / "figures/level/steps.gif"
    assert download.value.path().read_bytes() == stored.read_bytes()


def test_each_slider_draws_every_step_from_the_prior_on(any_page):
    figures = any_page.locator(".slider").all()
    assert len(figures) == 2
    for figure in figures:
        pictures = figure.evaluate("""figure => {
            const slider = figure.querySelector("input");
            return Array.from({length: Number(slider.max) + 1}, (_, step) => {
                slider.value = step;
                slider.dispatchEvent(new Event("input"));
                return figure.querySelector(".panes").innerHTML;
            });
        }""")
        assert len(set(pictures)) == len(pictures) > 6
        assert not any("NaN" in picture for picture in pictures)
        figure.locator("input").fill("0")
        expect(figure.locator("output")).to_contain_text("The prior")
        expect(figure).to_contain_text("The axes zoom")


def test_the_buttons_step_through_the_estimates(page, mixed):
    figure = page.locator("#entry-level .slider")
    rows = pd.read_csv(mixed.folder / "trial.csv")["pain"][[9, 4, 0]]
    figure.locator("input").fill("0")
    for n in (1, 2, 3):
        figure.get_by_role("button", name="Next step").click()
        precision = 1 / 10**2 + n / 2**2
        mean, reach = rows[:n].sum() / 2**2 / precision, 1.96 / np.sqrt(precision)
        shown = re.findall(r"-?[\d.]+", figure.locator("tbody").inner_text().replace("−", "-"))
        assert np.allclose(list(map(float, shown)), [mean, mean - reach, mean + reach], atol=0.06)
    figure.get_by_role("button", name="Previous step").click()
    expect(figure.locator("output")).to_have_text("After 2 rows")
    expect(figure.locator(".panes")).to_contain_text("Prior× likelihood→ posterior")


def test_play_starts_over_and_stops_at_the_end(page):
    figure, output = page.locator("#entry-line .slider"), page.locator("#entry-line output")
    page.clock.install()
    page.clock.pause_at(2**32)
    figure.get_by_role("button", name="Play").click()
    expect(output).to_have_text("The prior")
    page.clock.run_for(1000)
    figure.get_by_role("button", name="Pause").click()
    page.clock.run_for(5000)
    expect(output).to_have_text("After 1 row")
    figure.get_by_role("button", name="Play").click()
    page.clock.run_for(60_000)
    expect(output).to_have_text("After 6 rows")
    expect(figure.get_by_role("button", name="Play")).to_be_visible()
    page.clock.resume()


def test_the_slider_agrees_with_its_picture_after_back(page, tmp_path):
    figure = page.locator("#entry-line .slider")
    figure.locator("input").fill("2")
    (tmp_path / "away.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "away.html").as_uri())
    page.go_back()
    step = figure.locator("input").input_value()
    expect(figure.locator("output")).to_have_text(f"After {step} rows")
