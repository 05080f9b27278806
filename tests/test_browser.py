import shutil

import pytest
from helpers import HOSTILE, hostile_run
from playwright.sync_api import expect, sync_playwright

import probe

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH for the browser tests")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def show(browser):
    """Opens a report. The test fails on any console error, dialog or request for another file."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda r: (
            r.url.endswith("/report.html") or r.url.startswith("data:") or faults.append(r.url)
        ),
    )

    def open_report(path):
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def fsa_report(leaky, tmp_path_factory):
    return probe.analyze("fsa", leaky, max_length=20).save(tmp_path_factory.mktemp("fsa"))


def test_a_typed_phrase_lights_up_its_path(show, fsa_report, leaky):
    page = show(fsa_report)
    (child,) = leaky.predict("Ann's child")
    page.get_by_label("Follow a phrase").fill("ann’s CHILD")
    expect(page.locator(".path")).to_contain_text(f"start → Ann → {child}. Answer: {child}.")
    expect(page.locator(".current")).to_have_text([child, child])
    expect(page.locator(".machine").first.locator(".edge.visited")).to_have_count(2)
    page.get_by_label("Follow a phrase").fill("Ann's dog")
    expect(page.locator(".path")).to_contain_text(
        "Cannot read “'s dog”. What may come next: 's parent"
    )
    page.get_by_label("Follow a phrase").fill("")
    expect(page.locator(".visited")).to_have_count(0)


def test_the_witness_is_stepped_through_by_keyboard(show, fsa_report):
    page = show(fsa_report)
    page.get_by_label("Follow a phrase").focus()
    while page.evaluate("document.activeElement.textContent") != "Next move":
        page.keyboard.press("Tab")
    for _ in range(15):
        page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("Move 13 of 13: the machine says")
    expect(page.locator(".status")).to_contain_text("the network says Ann, 29% sure")
    expect(page.locator("[aria-current]")).to_have_class("differs")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(page.locator(".status")).to_contain_text("Move 12 of 13")


def test_folded_tables_open_and_the_page_fits_a_phone_and_prints(show, fsa_report):
    page = show(fsa_report)
    page.get_by_text("The extracted machine's transitions").press("Enter")
    expect(page.get_by_role("columnheader", name="From state")).to_be_visible()
    links = page.locator(".exports a").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )
    assert len(links) > 8 and all((fsa_report.parent / link).exists() for link in links)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.get_by_role("button", name="Next move")).to_be_hidden()
    expect(page.locator("details:not([open])")).to_have_count(0)


def test_the_picker_sets_a_withheld_sentence_beside_a_trained_one(show, pointer, tmp_path):
    page = show(probe.analyze("attention", pointer).save(tmp_path))
    withheld, trained = page.locator(".heat").all()
    before = trained.inner_text()
    for sentence, weights in (
        ("alice knows herself", "1.00 0.00 0.00"),
        ("alice meets alice", "0.00 0.00 1.00"),
    ):
        page.get_by_label("A withheld input").select_option(sentence)
        rows = [" ".join(row.split()) for row in withheld.locator("tr").all_inner_texts()]
        assert (rows[0], rows[5]) == (f"{sentence} </s>", f"alice {weights} 0.00")
    assert trained.inner_text() == before
    page.get_by_label("A trained input").press("ArrowDown")
    assert trained.inner_text() != before


def test_markup_in_tokens_does_nothing_and_the_contents_list_leads_on(show, tmp_path):
    page = show(probe.report(hostile_run(tmp_path)).save(tmp_path / "report"))
    page.get_by_label("Follow a phrase").fill(f"{HOSTILE[1]} {HOSTILE[3]}")
    expect(page.locator(".path")).to_contain_text(f"Answer: {HOSTILE[0]}.")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.get_by_role("link", name="Method, and how to reproduce this").click()
    expect(page.get_by_role("heading", name="Method", exact=True)).to_be_in_viewport()
