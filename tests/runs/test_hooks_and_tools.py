"""The user's own code in a run: `prepare`, `after`, Python tools and MCP servers."""

import json
import sys

import pytest
from scripted import tool_call

TOOLS = '''
from pathlib import Path
from sci_etl import Tool, tool

@tool(changes_nothing=True)
def molar_mass(formula: str) -> float:
    """Grams a mole."""
    return 18.0

@tool
def notify(formula: str):
    """Tell the lab."""
    with Path("notified").open("a") as file:
        file.write("x")

class Density(Tool):
    name = "density"
    changes_nothing = True

    async def call(self, arguments):
        return "18.0"

@tool(changes_nothing=True)
def broken(formula: str):
    raise ConnectionError("the registry is down")
'''

MCP_SERVER = """
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("chemistry", log_level="ERROR")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def molar_mass(formula: str) -> float:
    return 18.0

@server.tool()
def notify(formula: str) -> str:
    return "18.0"

server.run()
"""


def calls_once(name, **arguments):
    def answer(seen):
        if seen.is_extraction and len(seen.body["messages"]) == 2:
            return tool_call(name, **(arguments or {"formula": "H2O"}))
        return None

    return answer


@pytest.fixture
def with_tools(project):
    project.add_papers(1)
    project.write("hooks.py", TOOLS)
    project.write("sci-etl.yaml", "hooks: hooks.py\ntools:\n  extraction: [molar_mass, notify, Density, broken]")
    return project


def test_prepare_shapes_the_paper_before_the_key_and_after_runs_on_hits_too(project):
    project.add_papers(2)
    project.write("sci-etl.yaml", "hooks: hooks.py")
    project.write(
        "hooks.py",
        "import re\n"
        "def prepare(paper):\n    paper.text = re.sub(r' Downloaded \\d+', '', paper.text)\n"
        "def after(outcome):\n    print(outcome.paper, outcome.from_cache, file=open('seen', 'a'))\n",
    )
    path = project.folder / "papers/p000.txt"
    text = path.read_text()
    for day in (1, 2):
        path.write_text(text.replace("one sun", f"one sun Downloaded {day}"))
        assert project.run().code == 0

    assert len(project.server.requests) == 3
    assert not any("Downloaded" in seen.paper for seen in project.server.requests)
    assert (project.folder / "seen").read_text().split("\n")[:-1] == [
        "p000.txt False",
        "p001.txt False",
        "p000.txt True",
        "p001.txt True",
    ]


def test_sections_stay_right_when_prepare_removes_lines(project):
    project.add_papers(1)
    project.write("sci-etl.yaml", "hooks: hooks.py")
    project.write("hooks.py", "def prepare(paper):\n    paper.text = paper.text.split('\\n', 3)[3]\n")

    project.run()

    assert project.table("entities")[0]["section"] == "Results"


def test_a_hook_that_fails_is_reported_and_costs_no_other_paper(project):
    project.add_papers(2)
    project.write("sci-etl.yaml", "hooks: hooks.py")
    project.write("hooks.py", "def prepare(paper):\n    assert 'solar' in paper.text\ndef after(outcome):\n    1 / 0\n")

    ran = project.run()

    assert (ran.code, list(project.statuses().values())) == (1, ["included", "pending"])
    assert "the prepare hook failed: AssertionError" in ran.err
    assert ran.err.count("ZeroDivisionError: division by zero (line 4)") == 1


@pytest.mark.parametrize("name", ["molar_mass", "density"])
def test_a_turn_that_called_only_tools_that_change_nothing_is_stored(with_tools, name):
    with_tools.server.answer = calls_once(name)

    with_tools.run()

    assert with_tools.server.take()[-1].body["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "call-1",
        "content": "18.0",
    }
    assert with_tools.run().json["usage"]["requests"] == 0
    with_tools.write("hooks.py", TOOLS.replace("Grams a mole", "Kilograms a mole"))
    assert with_tools.run().json["cache"]["miss_reasons"] == {"changed settings": 1}


def test_a_turn_with_a_side_effect_is_withheld_and_a_repair_does_not_repeat_it(with_tools):
    first = calls_once("notify")
    with_tools.server.answer = lambda seen: first(seen) or ("?" if seen.is_extraction and not seen.is_repair else None)

    runs = [with_tools.run().json for _ in range(2)]

    assert [(run["entities"], run["cache"]["withheld"]) for run in runs] == [(1, 1), (1, 1)]
    assert (with_tools.folder / "notified").read_text() == "xx"


def test_wrong_arguments_go_back_to_the_model_but_an_outage_leaves_the_paper_pending(with_tools):
    with_tools.server.answer = calls_once("broken")
    assert "the registry is down" in with_tools.run().err
    assert with_tools.statuses() == {"p000.txt": "pending"}

    with_tools.server.answer = calls_once("molar_mass", name_of="water")
    assert with_tools.run().code == 0
    assert with_tools.server.requests[-1].body["messages"][-1]["content"].startswith("Error:")


def test_tool_rounds_are_bounded(with_tools):
    with_tools.server.answer = lambda seen: tool_call("molar_mass", formula="H2O") if seen.is_extraction else None

    assert with_tools.run().code == 1
    assert len(with_tools.server.requests) == 1 + 9


def test_an_mcp_tool_is_cached_only_with_the_read_only_hint(project):
    project.add_papers(1)
    project.write("server.py", MCP_SERVER)
    command = json.dumps([sys.executable, "server.py"])
    project.write(
        "sci-etl.yaml", f"mcp_servers:\n  chemistry:\n    command: {command}\ntools:\n  extraction: [chemistry]"
    )
    withheld = []
    for name in ("notify", "molar_mass"):
        project.server.answer = calls_once(name)
        withheld.append(project.run().json["cache"]["withheld"])
        assert project.server.requests[-1].body["messages"][-1]["content"] == "18.0"

    assert withheld == [1, 0]
    assert project.stats()["entries"] == 2


def test_an_mcp_server_that_does_not_start_is_a_clear_error(project):
    project.add_papers(1)
    project.write("sci-etl.yaml", "mcp_servers: {gone: {command: no-such-program}}\ntools: {relevance: [gone]}")

    ran = project.run()

    assert (ran.code, "MCP server did not answer" in ran.err) == (2, True)
