"""Writes docs/commands.md from the commands' own help."""

from pathlib import Path

import typer.main
from sci_etl.cli.app import app
from typer.testing import CliRunner

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"


def _commands(command, words=()):
    children = getattr(command, "commands", None)
    if children is None:
        yield words
    for name, child in (children or {}).items():
        yield from _commands(child, (*words, name))


def reference():
    parts = ["# Commands\n\nThis page is generated from `--help`. Messages go to standard error.\n"]
    for words in _commands(typer.main.get_command(app)):
        text = CliRunner().invoke(app, [*words, "--help"], prog_name="sci-etl", terminal_width=110).output
        parts.append(f"## {' '.join(words)}\n\n```text\n{text.strip()}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
