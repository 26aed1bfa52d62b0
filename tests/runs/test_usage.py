"""Settings, `init`, `read`, and the mistakes that people make."""

import stat
import sys

import pytest
from workspace import paper_text


def test_init_writes_a_project_that_runs_and_overwrites_nothing(project):
    assert project.cli("init", "new").code == 0
    project.folder /= "new"
    project.server.answer = lambda seen: {"entities": []} if seen.is_extraction else None
    criteria = project.write("prompts/relevance.md", "Mine.")

    assert "Wrote 0 files" in project.cli("init").err
    assert criteria.read_text() == "Mine."
    ran = project.run()
    assert ran.code == 0
    assert ran.json["papers"]["total"] >= 6


def test_every_setting_in_the_written_config_is_a_real_one(project):
    import re

    from sci_etl.settings import Settings
    from sci_etl.settings_file import parse_settings

    project.cli("init")
    lines = re.findall(r"^# ((?:[a-z_]+:|  ).*)$", (project.folder / "sci-etl.yaml").read_text(), re.M)

    assert parse_settings("\n".join(lines), Settings, "config").model_fields_set == set(Settings.model_fields)


def test_flags_beat_variables_then_front_matter_then_the_config(project):
    project.add_papers(1)
    project.write("sci-etl.yaml", f"model: config\nbase_url: {project.server.url}")
    project.write("prompts/relevance.md", "---\nmodel: front\n---\nPhotovoltaics.")

    project.cli("run")
    project.env["SCI_ETL_MODEL"] = "variable"
    project.cli("run")
    project.cli("run", "--model", "flag")

    models = [seen.body["model"] for seen in project.server.requests]
    assert models == ["front", "config", "variable", "variable", "flag", "flag"]


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        ("concurency: 4", [], "Did you mean `concurrency`?"),
        ("cache:\n\tttl: 5", [], "tab"),
        ("", ["--concurrency", 0], "--concurrency: the value must"),
        ("", ["--ttl", -1], "--ttl: the value must"),
        ("", ["--limit", 0], "--limit"),
        ("", ["nowhere"], "nowhere"),
        ("", ["--prompts", "nowhere"], "sci-etl init"),
        ("", ["--config", "nowhere.yaml"], "no config file"),
        ("", ["--base-url", "localhost:8000"], "is not a base URL"),
        ("", ["--cache", "s3://bucket"], "not a kind of cache"),
        ("", ["--offline", "--refresh"], "Use one of them"),
        ("", ["--offline", "--no-cache"], "needs the cache"),
        ("", ["--max-cost", 1], "price of test-model is not known"),
        ("", ["--out", "prompts/relevance.md"], "Can't write the results"),
        ("", ["--cluster", "tcp://127.0.0.1:1"], "--cache redis://"),
        ("hooks: nowhere.py", [], "hooks file"),
        ("tools: {extraction: [nothing]}", [], "`tools` names nothing"),
        ("options: {stream: true}", [], "can't set `stream`"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(project, config, arguments, message):
    project.add_papers(1)
    project.write("sci-etl.yaml", config)

    ran = project.run(*arguments)

    assert (ran.code, ran.out, project.server.requests) == (2, "", [])
    assert message in ran.err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("gpt-6-luna", "PROVIDER/NAME"),
        ("opnai/x", "Did you mean openai?"),
        ("missing.gguf", "no model file"),
        ("azure/x", "AZURE_OPENAI_ENDPOINT"),
        ("openai/x", "Set OPENAI_API_KEY"),
    ],
)
def test_a_model_that_cannot_be_used_is_explained(project, model, message):
    project.add_papers(2)

    ran = project.cli("run", "--model", model)

    assert (ran.code, ran.err.count(message)) == (2, 1)


def test_a_key_in_the_environment_never_chooses_a_hosted_model(project):
    project.add_papers(1)
    project.env["OPENAI_API_KEY"] = "unused"

    assert project.cli("run", "--dry-run", "--json").json["model"].startswith("embedded")


def test_help_and_a_look_at_the_cache_write_nothing(project):
    before = sorted(project.folder.rglob("*"))

    assert project.cli("--help").code == project.cli("cache", "stats").code == 0
    assert project.cli("cache", "count").out == "0\n"
    assert sorted(project.folder.rglob("*")) == before


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_the_state_folder_is_private_and_ignored_by_git(project):
    project.add_papers(1)
    project.run()

    assert stat.S_IMODE((project.folder / ".sci-etl").stat().st_mode) == 0o700
    assert (project.folder / ".sci-etl/.gitignore").read_text() == "*\n"


def test_our_own_files_are_never_input(project):
    project.write("a.txt", paper_text(0))
    project.run(".")
    project.cli("cache", "export", "answers.jsonl")

    assert project.run(".").json["papers"]["total"] == 1


def test_read_prints_every_record_and_names_what_is_unreadable(project):
    project.write("papers/a.txt", paper_text(0))
    project.write("papers/b.txt", paper_text(0))
    project.write("papers/c.pdf", "<html>Sign in</html>")

    ran = project.cli("read", "papers", "--json")

    assert [list(paper) for paper in ran.json] == [["paper", "title", "abstract", "doi", "year", "text"]] * 2
    assert ran.json[0]["abstract"] == "We report on solar cells in trial 0."
    assert (ran.code, "c.pdf is unreadable" in ran.err) == (1, True)
    assert "The Mat0X cell reached" in project.cli("read", "papers/a.txt").out


@pytest.mark.parametrize("saved_as", ["iso-8859-2", "utf-8"])
def test_xml_is_read_in_the_code_page_that_it_declares_unless_it_was_saved_again_as_utf8(project, saved_as):
    title = "Łódź, Győr és Plzeň"
    front = (
        f"<front><article-meta><title-group><article-title>{title}</article-title></title-group></article-meta></front>"
    )
    xml = f'<?xml version="1.0" encoding="ISO-8859-2"?><article>{front}<body><p>Text.</p></body></article>'
    (project.folder / "a.xml").write_bytes(xml.encode(saved_as))

    assert project.cli("read", "a.xml", "--json").json[0]["title"] == title


def test_one_doi_in_two_spellings_is_one_paper_unless_it_is_a_book_of_abstracts(project):
    rows = ["Alpha cells in light,10.1234/ab", "A wholly other title,https://doi.org/10.1234/AB"]
    rows += ["Beta cells in shade,10.1234/j.suppl_1", "What birds eat in May,10.1234/j.suppl_1"]
    project.write("papers/a.csv", "title,doi\n" + "\n".join(rows))

    project.run()

    assert [status == "duplicate" for status in project.statuses().values()] in ([0, 1, 0, 0], [1, 0, 0, 0])


def test_a_run_from_inside_the_project_points_to_it(project):
    project.add_papers(1)
    project.write("sci-etl.yaml", "")
    home, project.folder = project.folder, project.folder / "papers"

    assert f"inside the project {home}" in project.cli("run").err
