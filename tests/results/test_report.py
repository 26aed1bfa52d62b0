import shutil
from types import SimpleNamespace

import pytest

from sci_etl.results.decisions import Decision, Decisions
from sci_etl.results.outcome import Outcome
from sci_etl.stages.findings import Row

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def page():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)


@pytest.fixture
def show(page, write):
    """Open the report of some outcomes. A script error, or a request for anything else, fails the test."""
    faults = []

    def on_request(request):
        if not request.url.endswith("/report.html"):
            faults.append(request.url)

    def on_error(error):
        faults.append(error)

    page.on("request", on_request)
    page.on("pageerror", on_error)
    yield lambda outcomes, **changes: page.goto((write(outcomes, **changes).folder / "report.html").as_uri())
    page.remove_listener("request", on_request)
    page.remove_listener("pageerror", on_error)
    assert faults == []


def included(name, *rows, **details):
    return Outcome(name, "included", "On topic.", rows=rows, **details)


def column(page, section, label):
    return page.locator(f'#{section} td[data-label="{label}"]').all_text_contents()


def download(page, tmp_path):
    with page.expect_download() as event:
        page.locator("#verdicts").get_by_role("button", name="Download decisions.csv").click()
    path = tmp_path / event.value.suggested_filename
    event.value.save_as(path)
    return path


def test_the_flow_and_the_methods_account_for_every_record(page, show):
    groups = [
        (7, "duplicate", {}),
        (1, "unreadable", {}),
        (2, "pending", {}),
        (9, "excluded", {"excluded_at": "relevance"}),
        (3, "excluded", {"excluded_at": "eligibility", "has_full_text": True}),
        (4, "included", {}),
        (6, "included", {"has_full_text": True}),
    ]
    show([Outcome(f"{count}-{n}", status, "", **more) for count, status, more in groups for n in range(count)])

    flow = dict(zip(*(page.locator(f"#flow {tag}").all_text_contents() for tag in ("span", "b")), strict=True))
    assert flow == {
        "Records found": "32",
        "Duplicates removed": "7",
        "Unreadable": "1",
        "Records screened": "24",
        "Records excluded": "9",
        "Pending": "2",
        "Full texts sought": "13",
        "Not retrieved": "4",
        "Full texts retrieved": "9",
        "Excluded at full text": "3",
        "Included": "10",
    }
    methods = page.text_content("#methods")
    assert "test/model" in methods
    assert "between 30 December 2026 and 2 January 2027" in methods
    assert "2 papers still pending" in page.text_content("#notices")
    assert page.locator("#prompts pre").all_text_contents() == ["Solar cells.", "List cells."]
    assert page.text_content("#cost").count("not known") == 2


def test_text_from_papers_and_models_stays_text(page, show):
    text = "</template><!--<img src=x onerror=\"document.title='run'\"> <!-- results --> $& &quot; \u2028"
    row = Row({text: text}, text, 1, text, [text], text, [text])
    outcome = included(text, row, row, title=text, doi=text, flags=[text], unverified=[row])
    show([outcome], fields={}, model=text, stages={text: {"prompt": text}})

    assert page.title() == "Screening and extraction report"
    assert page.locator("img").count() == 0
    assert page.locator("#entities mark").all_text_contents() == [text, text]
    assert column(page, "unverified", "Problem") == [text]


def test_values_are_marked_whole_and_linked_to_their_page(page, show, write, tmp_path):
    pdf = tmp_path / "my papers" / "a #1%é.pdf"
    row = Row({"material": "Si", "efficiency": 21.3}, "Since 121,35 h, Si gave 21,3%.", 4, printed=["Si", "21,3"])
    outcomes = [included("a.pdf", row, path=str(pdf))]
    show(outcomes)

    assert page.locator("#entities mark").all_text_contents() == ["Si", "21,3"]
    assert page.get_attribute("#entities a", "href") == "../my%20papers/a%20%231%25%C3%A9.pdf#page=4"
    page.goto((write(outcomes, partial=True).kept / "report.html").as_uri())
    assert page.eval_on_selector("#entities a", "a => a.href") == f"{pdf.as_uri()}#page=4"


def test_search_and_sort_reach_every_page(page, show):
    rows = [Row({"material": f"Métal {n}", "efficiency": n or None}) for n in range(120)]
    show([included("a", *rows)])
    entities = page.locator("#entities")

    entities.get_by_role("button", name="Next").click()
    assert column(page, "entities", "efficiency")[0] == "25"
    entities.get_by_role("button", name="efficiency").click()
    assert column(page, "entities", "efficiency")[:2] == ["1", "2"]
    entities.get_by_role("button", name="efficiency").click()
    assert column(page, "entities", "efficiency")[:2] == ["119", "118"]
    entities.get_by_role("searchbox").fill("117 METAL")
    assert column(page, "entities", "material") == ["Métal 117"]


@pytest.mark.parametrize("numbers", [[0], [5, 5], [0.1, 0.2, 0.3], [-4, 1e300], [1e-9, 1, 1e6], [0.3, 0.1 + 0.2]])
def test_a_histogram_holds_every_number(page, show, numbers):
    show([included("a", *(Row({"efficiency": number}) for number in numbers))])

    counts = [int(hint.split(": ")[1].split()[0]) for hint in page.locator("#plots rect title").all_text_contents()]
    assert sum(counts) == len(numbers)


def test_the_download_keeps_earlier_decisions_and_is_read_back(page, show, tmp_path, read_csv):
    earlier = [
        {"paper": "b", "decision": "exclude", "note": "", "doi": "10.1000/b", "title": "B", "reviewer": "R"},
        {"paper": "c", "decision": "include", "note": "kept", "doi": "10.1000/gone", "title": "Gone", "reviewer": "S"},
        {"paper": "d", "decision": "include", "note": "", "doi": "", "title": "", "reviewer": "T"},
    ]
    outcomes = [
        Outcome("-a", "excluded", "", '=A, "é"', "10.1000/a"),
        Outcome("b", "duplicate", "", "B", "10.1000/b", duplicate_of="e"),
        Outcome("c", "excluded", "", "C", "10.1000/c"),
        Outcome("d", "included", "", "D", decided=True),
        Outcome("e", "excluded", "", "E", "10.1000/b", decided=True),
    ]
    show(outcomes, decisions=earlier)
    rows = page.locator("#verdicts tbody tr")
    rows.nth(0).get_by_role("button", name="Include").click()
    rows.nth(0).get_by_label("Note").fill("@see; p. 2")
    rows.nth(4).get_by_role("button", name="Include").click()
    page.reload()

    path = download(page, tmp_path)

    assert [list(line.values()) for line in read_csv(path)] == [
        ["c", "include", "kept", "10.1000/gone", "Gone", "S"],
        ["d", "include", "", "", "D", "T"],
        ["'-a", "include", "'@see; p. 2", "10.1000/a", '\'=A, "é"', ""],
        ["e", "include", "", "10.1000/b", "E", "R"],
    ]
    assert Decisions.load(path).find([SimpleNamespace(id="-a", doi="", title="")]) == Decision(True, "@see; p. 2")


def test_a_downloaded_decision_does_not_return_after_it_was_deleted(page, show, tmp_path, read_csv):
    outcomes = [included("a"), included("b")]
    show(outcomes)
    exclude = page.locator("#verdicts").get_by_role("button", name="Exclude")
    exclude.nth(0).click()
    download(page, tmp_path)
    exclude.nth(1).click()

    show(outcomes, finished_at="2027-01-03T10:00:00+00:00")

    assert [line["paper"] for line in read_csv(download(page, tmp_path))] == ["b"]
