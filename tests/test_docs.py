"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import shlex
import subprocess
import sys

import pytest
from command_reference import PAGE, reference
from workspace import REPO

from sci_etl import Prompt
from sci_etl.llm.providers import PROVIDERS
from sci_etl.settings import Settings
from sci_etl.settings_file import parse_settings

PAGES = [*REPO.glob("*.md"), *REPO.glob("docs/*.md"), REPO / "benchmarks/README.md"]


def blocks(language, pages=PAGES):
    texts = (page.read_text(encoding="utf-8") for page in pages)
    return [block for text in texts for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)]


@pytest.fixture
def new_project(project):
    """What `init` writes, with the examples' model served locally."""
    project.folder /= "new"
    project.folder.mkdir()
    project.cli("init")
    project.env["SCI_ETL_BASE_URL"] = project.server.url
    project.write("sci-etl.yaml", "model: openai/gpt-6-luna\nprices:\n  openai/gpt-6-luna: {input: 0.1, output: 0.5}")
    return project


def test_the_command_reference_is_current_and_every_command_has_an_example():
    text = reference()

    assert PAGE.read_text(encoding="utf-8") == text
    assert text.count("Example:") == text.count("Usage:")


@pytest.mark.parametrize("page", ["first-review.md", "cache.md", "models.md"])
def test_the_commands_of_a_page_run_in_order(new_project, page):
    new_project.cli("run")
    lines = [line for block in blocks("sh", [REPO / "docs" / page]) for line in block.splitlines()]

    assert {line: new_project.cli(*shlex.split(line)[1:]).code for line in lines} == dict.fromkeys(lines, 0)


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.strip().splitlines()[-1][:30])
def test_a_python_example_runs(new_project, code):
    local = code.replace('"openai/gpt-6-luna"', f'"local", base_url="{new_project.server.url}"')

    ran = subprocess.run([sys.executable, "-c", local], cwd=new_project.folder, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")


def test_the_example_hooks_work_in_a_run(new_project):
    new_project.write("hooks.py", next(code for code in blocks("python") if "def prepare" in code))
    new_project.write("sci-etl.yaml", next(config for config in blocks("yaml") if "hooks:" in config))

    ran = new_project.cli("run")

    assert (ran.code, "kesterite.pdf" in ran.out) == (0, True)
    assert {
        tool["function"]["name"] for seen in new_project.server.requests for tool in seen.body.get("tools", ())
    } == {"molar_mass"}


def test_example_configs_and_prompts_are_valid():
    assert all(parse_settings(config, Settings, "example").model_fields_set for config in blocks("yaml"))
    assert all(Prompt.parse(prompt).instructions for prompt in blocks("markdown"))


def test_every_provider_is_documented_with_its_variables():
    page = (REPO / "docs/models.md").read_text(encoding="utf-8")
    names = [word for name, p in PROVIDERS.items() for word in (name, p.key_variable, p.url_variable) if word]

    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
