import re
import shutil
from pathlib import Path

import pictures
import pytest
import saved_reports
from helpers import HOSTILE
from playwright.sync_api import expect, sync_playwright

import probe
from probe.analysis.fsa.views import state_labels
from probe.automata.moore import Moore
from probe.reporting.table_layout import CONTINUED
from probe.results.parts import Drawing, HeatMap, Machines, Picker
from probe.results.statistics import Estimate
from probe.tasks import Possessive
from probe.tasks.typed import Tokenizer

MEASURES = Path(__file__).with_name("page_measures.js").read_text()
PHONE, LAPTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
A4_TEXT = {"width": 657, "height": 986}
"""In pixels, within the margins."""
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH for the browser tests")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(autouse=True, scope="module")
def with_real_pictures():
    with pictures.real():
        yield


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

    page.add_init_script(MEASURES)

    def open_report(path, size=LAPTOP):
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def fsa_report(leaky, tmp_path_factory):
    return probe.analyze("fsa", leaky, max_length=20).save(tmp_path_factory.mktemp("fsa"))


@pytest.fixture(scope="module")
def attention_report(pointer, tmp_path_factory):
    return probe.analyze("attention", pointer).save(tmp_path_factory.mktemp("attention"))


@pytest.fixture(scope="module")
def compared_report(tmp_path_factory):
    _, result = saved_reports.compared(tmp_path_factory)
    return result.save(tmp_path_factory.mktemp("compared"))


@pytest.fixture(params=["fsa", "attention", "compared", "hostile", "study", "awkward_tables"])
def any_report(request, tmp_path_factory):
    if request.param in ("fsa", "attention", "compared"):
        return request.getfixturevalue(f"{request.param}_report")
    return getattr(saved_reports, request.param)(tmp_path_factory)


def drawing_of(machine):
    colours = ["#888888"] * len(machine)
    return Drawing("machine", f"It: {len(machine)} states", machine, state_labels(machine), colours)


def start_printing(page):
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")


def test_a_typed_phrase_lights_up_its_path(show, fsa_report, leaky):
    page = show(fsa_report)
    (child,) = leaky.predict("Ann's child")
    page.get_by_label("Follow a phrase").fill("ann’s CHILD")
    expect(page.locator(".path")).to_contain_text(f"start → Ann → {child}. Answer: {child}.")
    expect(page.locator(".current")).to_have_text([child, child])
    expect(page.locator(".machine").first.locator(".edge.visited")).to_have_count(2)
    page.get_by_label("Follow a phrase").fill("")
    expect(page.locator(".visited")).to_have_count(0)


def test_a_phrase_that_cannot_be_read_gets_the_reason_and_no_answer(show, fsa_report):
    page = show(fsa_report)
    for phrase, reason in {
        "Ann's dog": "“dog” is not one of the machine's words, which are Ann",
        "Ann's children": "“children” is not one of the machine's words",
        "Annie": "“Annie” is not one of the machine's words",
        "Ann's child Bill": "Cannot read “Bill” after “Ann 's child”. What may come there: 's ",
        "Ann's": "Cannot read “'s” after “Ann”",
        "child": "Cannot read “child” at the start. What may come there: Ann",
    }.items():
        page.get_by_label("Follow a phrase").fill("Ann's child")
        page.get_by_label("Follow a phrase").fill(phrase)
        expect(page.locator(".path")).to_contain_text(reason)
        assert "Answer" not in page.inner_text(".path") and not page.locator(".visited").count()


def test_phrases_are_read_as_predict_reads_them(show, fsa_report):
    def by_predict(text, vocabulary):
        try:
            return list(Tokenizer(vocabulary)(text))
        except probe.ProbeError:
            return None

    texts = [
        *("Ann's child.", "“Ann 's child”", '"ANN’S child"?', "ann`s  child,", "Ann'sé", "Anns"),
        *("ab", "a b", "AB", "a,b.", "(a)b", "f(Ann,a)", "e\u0301", "STRASSE", "Ann′s", "😀a", "$"),
        *HOSTILE,
    ]
    vocabularies = [
        ["Ann", "'s", "child"],
        ["a", "b", "😀", "é"],
        ["a", "A", "b", "ab", "(", ")", ",", "f", "Ann", "straße"],
        HOSTILE,
    ]
    cases = [[text, list(vocabulary)] for text in texts for vocabulary in vocabularies]
    page = show(fsa_report)
    in_page = page.evaluate(
        "cases => cases.map(each => { try { return readPhrase(...each) } catch { return null } })",
        cases,
    )
    assert in_page == [by_predict(*case) for case in cases]
    assert sum(map(bool, in_page)) > 20
    own_marks = "['“q” “q”', '““q” “q””'].map(text => readPhrase(text, ['“q”']))"
    assert page.evaluate(own_marks) == [["“q”", "“q”"]] * 2


def test_the_quoted_witness_can_be_pasted_and_typing_clears_the_stepper(show, fsa_report):
    page = show(fsa_report)
    witness = " ".join(page.locator(".witness li b").all_inner_texts())
    machine_says = page.locator(".differs span").first.inner_text().removeprefix("machine: ")
    page.get_by_role("button", name="Next move").click(click_count=2)
    expect(page.locator("[aria-current]")).to_have_count(1)
    page.get_by_label("Follow a phrase").fill(f"“{witness}”")
    expect(page.locator(".path")).to_contain_text(f"Answer: {machine_says}.")
    assert not page.locator("[aria-current]").count() and not page.inner_text(".status")
    page.get_by_role("button", name="Next move").click()
    expect(page.locator(".status")).to_contain_text("Move 1 of 13")


def test_a_title_counts_what_is_drawn_and_a_path_ends_in_a_box(show, tmp_path_factory):
    machine = Possessive(branching="right").build(0)[0].machine
    too_large = Moore([{"Ann": (state + 1) % 40} for state in range(40)], ["a"] * 40)
    part = Machines("machines", "", "", [drawing_of(machine), drawing_of(too_large)], "Ann")
    page = show(saved_reports.of_parts([part], tmp_path_factory))
    drawn, undrawn = page.locator(".machine h4").all_inner_texts()
    boxes = page.locator("g.node[data-id^=s]").count()
    assert drawn.startswith(f"It: 12 states ({boxes} drawn, and {12 - boxes} where the input ends")
    assert undrawn == "It: 40 states (too large to draw)"
    page.get_by_label("Follow a phrase").fill("the child of Ann")
    expect(page.locator(".current")).to_contain_text("the child of …")
    expect(page.locator(".path")).to_contain_text(machine.answer(("the child of", "Ann")))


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


def test_folded_tables_open_and_are_printed(show, fsa_report):
    page = show(fsa_report)
    page.get_by_text("The extracted machine's transitions").press("Enter")
    expect(page.get_by_role("columnheader", name="From state")).to_be_visible()
    links = page.locator(".exports a").evaluate_all(
        "links => links.map(a => a.getAttribute('href'))"
    )
    assert len(links) > 8 and all((fsa_report.parent / link).exists() for link in links)
    start_printing(page)
    expect(page.get_by_role("button", name="Next move")).to_be_hidden()
    expect(page.locator("details:not([open])")).to_have_count(0)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("details[open]")).to_have_count(1)


def test_the_picker_sets_a_withheld_sentence_beside_a_trained_one(show, attention_report):
    page = show(attention_report)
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


def test_after_back_each_control_shows_what_it_names(show, fsa_report, tmp_path_factory):
    maps = [HeatMap(word, [word], ["x", "y"], [[-1e-9], [0.925]], 1) for word in ("one", "two")]
    picker = saved_reports.of_parts([Picker("picker", "", "", {"Input": maps})], tmp_path_factory)
    page = show(picker)
    page.get_by_label("Input").select_option("two")
    show(fsa_report).get_by_label("Follow a phrase").fill("Bill")
    page.go_back()
    expect(page.get_by_label("Input")).to_have_value("two")
    expect(page.locator(".heat tr")).to_have_text(["two", "x0.00", "y0.93"])
    expect(page.locator(".marked th")).to_have_text("y")
    page.go_forward()
    expect(page.get_by_label("Follow a phrase")).to_have_value("Bill")
    expect(page.locator(".path")).to_contain_text("Answer: Bill.")


def test_a_comparison_over_seeds_opens_with_its_difference(show, compared_report, tmp_path_factory):
    _, result = saved_reports.compared(tmp_path_factory)
    (row,) = [row for row in result.groups if row.get("measure") == "test accuracy"]
    difference = str(Estimate(row["mean"], row["low"], row["high"], 3))
    page = show(compared_report)
    in_headline = re.findall(r"-?\d+\.\d+", page.locator("nav li p").first.inner_text())
    assert in_headline[-3:] == re.findall(r"-?\d+\.\d+", difference)
    expect(page.locator("nav li").first).to_be_in_viewport(ratio=1)
    page.locator("nav a").first.click()
    shown = page.locator("article").first.get_by_role("row").filter(has_text="test accuracy")
    expect(shown).to_contain_text(difference)
    expect(shown).to_be_in_viewport()


def test_a_study_opens_with_its_findings_and_then_its_contents(show, tmp_path_factory):
    page = show(saved_reports.study(tmp_path_factory))
    expect(page.locator(".finding")).to_be_in_viewport(ratio=1)
    assert page.locator(".finding ~ .contents a").all_inner_texts()[:-1] == (
        page.locator("article h2").all_inner_texts()
    )
    page.locator(".contents a").nth(2).click()
    expect(page.locator("article h2").nth(2)).to_be_in_viewport()


def test_on_a_phone_every_label_can_be_read_and_what_scrolls_says_so(show, any_report):
    page = show(any_report, PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.wait_for_function("() => scrollingWithHints().every(Boolean)", timeout=20_000)
    assert page.evaluate("scrollingWithHints()")
    labels = page.evaluate("labels()")
    assert labels and [label for label in labels if label["pixels"] < 9] == []
    assert not re.search(r"[-−]0\.0+(?!\d)", " ".join(label["text"] for label in labels))


def test_on_a4_nothing_is_broken_lost_or_too_small(show, any_report):
    page = show(any_report, A4_TEXT)
    on_screen = page.evaluate("wordsIn(document.querySelectorAll('.scroll > :not(.heat) td'))")
    start_printing(page)
    assert page.evaluate("rightEdge()") <= A4_TEXT["width"]
    assert page.evaluate("wordsOnTwoLines()") == []
    assert min(label["pixels"] for label in page.evaluate("labels()")) >= 5 * 96 / 72
    printed = page.evaluate("wordsIn(visible('td'))")
    joined = " ".join(printed).replace(f"{CONTINUED} ", "").split(" ")
    assert on_screen and set(on_screen) <= set(joined) and len(on_screen) <= len(joined)
    assert all(len(word) > 30 for word in printed if CONTINUED in word)
    # Which is what has a browser repeat it on each page.
    assert page.evaluate("visible('table').every(table => table.tHead)")


def test_markup_in_tokens_does_nothing_and_the_contents_list_leads_on(show, tmp_path_factory):
    page = show(saved_reports.hostile(tmp_path_factory))
    page.get_by_label("Follow a phrase").fill(f"“{HOSTILE[1]} {HOSTILE[3]}”")
    expect(page.locator(".path")).to_contain_text(f"Answer: {HOSTILE[0]}.")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.get_by_role("link", name="Method, and how to reproduce this").click()
    expect(page.get_by_role("heading", name="Method", exact=True)).to_be_in_viewport()
