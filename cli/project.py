"""`init` and `read`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from .console import inert, print_json_list, say
from .parameters import Json
from .wording import counted


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")] = Path()) -> None:
    """Write a config, prompts and sample papers, ready to run. Overwrites nothing.

    Example: sci-etl init my-review
    """
    import shlex

    from sci_etl.project import create_project

    written, kept = create_project(folder)
    already = f" Left {counted(len(kept), 'file')} that you had already." if kept else ""
    say(f"Wrote {counted(len(written), 'file')} in {folder.absolute()}.{already}")
    enter = "" if folder.resolve() == Path.cwd() else f"cd {shlex.quote(str(folder))} && "
    say(f"Try the samples: {enter}sci-etl run")
    say("Then put your own papers in papers/, and edit the two files in prompts/.")


def read(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Papers, exports or folders.")],
    as_json: Json = False,
) -> None:
    """Print the text that the model would be given, for every record.

    Example: sci-etl read papers/smith.pdf
    """
    from sci_etl.papers.catalog import Unreadable, read_papers

    unreadable: list[Unreadable] = []

    def papers() -> Iterator[dict[str, Any]]:
        for paper in found:
            if isinstance(paper, Unreadable):
                unreadable.append(paper)
                say(f"{paper.id} is unreadable: {paper.reason}", "yellow")
                continue
            if paper.note:
                say(f"{paper.id}: {paper.note}")
            yield {"paper": paper.id} | {
                name: getattr(paper, name) for name in ("title", "abstract", "doi", "year", "text")
            }

    found = read_papers(files)
    if as_json:
        print_json_list(papers())
    else:
        for paper in papers():
            text = paper.pop("text")
            print(inert("".join(f"{name}: {value}\n" for name, value in paper.items() if value) + f"\n{text}\n"))
    raise typer.Exit(1 if unreadable else 0)
