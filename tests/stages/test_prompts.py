import asyncio
import re
from pathlib import Path

import pytest

from sci_etl.errors import UsageError
from sci_etl.papers.paper import Paper
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.prompts import Prompt, load_prompts

EXTRACTION = """---
fields:
  material: {type: text, required: true, description: The absorber's composition}
  efficiency: {type: number, min: 0, max: 100, description: In percent}
  current: {type: number, unit: mA/cm^2}
  architecture: [n-i-p, p-i-n]
  remark: {type: text, derived: true}
examples:
  - text: The MAPbI3 cell reached 18.2%.
    entities: [{material: MAPbI3, efficiency: 18.2}]
---
List each solar cell that the authors made.

Leave out Müller's résumé of earlier work.
"""


@pytest.fixture
def request_of(client_of):
    def run(prompt):
        client = client_of({"entities": []})
        asyncio.run(Extractor(prompt, client).extract(Paper(text="Some text.")))
        return client.requests[0]

    return run


def test_fields_keep_the_users_order_and_short_forms():
    prompt = Prompt.parse("---\nFields:\n  z: Integer\n  Gas: [NO, off, 1.10, null]\n  a:\n  t: {unit: K}\n---\nDo.")
    types = [(name, field.type) for name, field in prompt.fields.items()]
    assert types == [("z", "integer"), ("Gas", ("NO", "off", "1.10", "null")), ("a", "text"), ("t", "number")]


def test_front_matter_is_optional_and_a_later_rule_is_text():
    prompt = Prompt.parse("Include trials.\n\n---\n\nExclude mice.\n")
    assert prompt.instructions == "Include trials.\n\n---\n\nExclude mice."
    assert (prompt.model, prompt.temperature, prompt.cache, prompt.votes) == (None, None, True, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \t\n"])
def test_how_a_file_was_saved_changes_no_request(tmp_path, request_of, encoding, ending):
    (tmp_path / "Relevance.md").write_text("Solar cells.")
    (tmp_path / "extraction.md").write_bytes(("\n" + EXTRACTION).replace("\n", ending).encode(encoding))
    assert request_of(load_prompts(tmp_path).extraction) == request_of(Prompt.parse(EXTRACTION))


def test_reordering_fields_or_an_examples_keys_changes_no_request(request_of):
    lines = EXTRACTION.replace("material: MAPbI3, efficiency: 18.2", "efficiency: 18.2, material: MAPbI3").split("\n")
    lines[2:7] = reversed(lines[2:7])
    old, new = Prompt.parse(EXTRACTION), Prompt.parse("\n".join(lines))
    assert repr(request_of(new)) == repr(request_of(old))
    assert new.fingerprint() == old.fingerprint()


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("List each", "List every", ["prompt"]),
        ("reached 18.2", "gave 18.2", ["prompt"]),
        ("In percent", "Percent", ["fields"]),
        ("fields:", "temperature: 0.5\nfields:", ["settings"]),
        ("max: 100", "max: 50", []),
        ("mA/cm^2", "A/m^2", []),
        ("fields:", "cache: false\nfields:", []),
    ],
)
def test_the_fingerprint_changes_when_the_request_does(request_of, old, new, changed):
    before, after = Prompt.parse(EXTRACTION), Prompt.parse(EXTRACTION.replace(old, new))
    assert [part for part, digest in after.fingerprint().items() if digest != before.fingerprint()[part]] == changed
    assert (request_of(before) != request_of(after)) == bool(changed)


@pytest.mark.parametrize(
    ("matter", "words"),
    [
        ("fields:\n  a: {type: numbr}", "line 3: `fields.a.type`: the type must be"),
        ("fields:\n  a: numbr", "line 3: `fields.a`: the type must be"),
        ("fields:\n  a: {requierd: true}", "Did you mean `required`?"),
        ("fields:\n  a: {description: Big, round}", "in quotes"),
        ("fields:\n  a: {unit: blorps}", "unit is not known"),
        ("fields:\n  a: {type: text, unit: V}", "need `type: number`"),
        ("fields:\n  a: {min: 5, max: 1}", "Swap"),
        ("fields:\n  a: []", "list of choices"),
        ("fields:\n  - a\n  - b", "key: value"),
        ("fields:\n  Page: integer", "Rename"),
        ("fields: {a: text, A: text}", "twice"),
        ("fields: {a: number}\nexamples: [{text: x, entities: [{b: 1}]}]", "`b` is not one of the fields"),
        ("fields: {a: number}\nexamples: [{text: x, entities: [{a: big}]}]", "example 1, `a` is not a number"),
        ("fields: {a: {unit: V}}\nexamples: [{text: x, entities: [{a: 5 mg}]}]", "can't be converted"),
        ("fields: {a: {required: yes}}\nexamples: [{text: x, entities: [{}]}]", "required"),
        ("examples: [{entities: []}]", "`text` is missing"),
        ("base_url: http://host/v1", "unknown key `base_url`"),
        ("model: http://host/v1", "can't name a URL"),
        ("model: models/mine.GGUF", "can't name a URL or a file"),
        ("model: C:\\models\\mine", "can't name a URL or a file"),
        ("votes: 0", "greater than or equal to 1"),
        ("temperature: nan", "finite"),
        ("rows: one", "one_per_paper"),
    ],
)
def test_a_mistake_in_the_front_matter_is_named(matter, words):
    with pytest.raises(UsageError, match=r"^p\.md, line \d") as caught:
        Prompt.parse(f"---\n{matter}\n---\nDo.", "p.md")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (None, "sci-etl init"),
        ({"extraction.md": "Do."}, "sci-etl init"),
        ({"relevance.md": " \n"}, "no instructions"),
        ({"relevance.md": "---\nvotes: 2\nDo."}, "never ends"),
        ({"relevance.md": "votes: 2\n---\nDo."}, "very top"),
        ({"relevance.md": "# Title\n---\nvotes: 2\n---\nDo."}, "very top"),
        ({"relevance.md": "x" * 1_000_001}, "Shorten"),
        ({"relevance.md": "{\\rtf1 Do.}"}, "plain text"),
        ({"relevance.md": EXTRACTION}, "Move it to extraction.md"),
        ({"relevance.md": "---\nexamples: [{text: x}]\n---\nDo."}, "relevant: true"),
        ({"relevance.md": "Do.", "extraction.md": "---\nvotes: 2\n---\nDo."}, "no effect"),
        ({"relevance.md": "Do.", "extraction.md.txt": "Do."}, "Rename it to extraction.md"),
        ({"relevance.md": "Do.", "elegibility.md": "Do."}, "Rename it to eligibility.md"),
    ],
)
def test_a_mistake_in_the_folder_is_named(tmp_path, files, words):
    for name, text in (files or {}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=words):
        load_prompts(tmp_path if files else tmp_path / "missing")


def test_the_manuals_examples_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "prompts.md").read_text(encoding="utf-8")
    for stage, text in zip(("extraction", "relevance"), re.findall("```markdown\n(.*?)```", manual, re.S), strict=True):
        (tmp_path / f"{stage}.md").write_text(text, encoding="utf-8")
    prompts = load_prompts(tmp_path)
    assert (prompts.relevance.votes, len(prompts.extraction.fields)) == (3, 5)


def test_only_relevance_is_needed_and_other_files_are_ignored(tmp_path):
    for name in ("relevance.md", "extraction-old.md", "extraction.md.bak", "._eligibility.md", "notes.md"):
        (tmp_path / name).write_text("Do.")
    prompts = load_prompts(tmp_path)
    assert (prompts.relevance.source, prompts.eligibility, prompts.extraction) == ("Do.", None, None)
