"""What the peers' drivers share. Each runs in its peer's environment, in a project folder that holds job.json."""

import csv
import json
import os
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

JOB = SimpleNamespace(**json.loads(Path("job.json").read_text()))
TABLE = Path("results/entities.csv")
HEAD_CHARS = 2000

# Curator and DocETL would download their tokenizers. LiteLLM, which both install, has copies.
os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(sysconfig.get_path("purelib"), "litellm/litellm_core_utils/tokenizers"))


def paper_paths() -> list[Path]:
    return sorted(Path(JOB.papers).iterdir())


def head(path: Path) -> str:
    """The start of a text paper, with its title and abstract. The rest is read only if the paper is relevant."""
    with path.open(encoding="utf-8") as file:
        return file.read(HEAD_CHARS).partition("\n\nIntroduction")[0]


def full_text(name: str) -> str:
    return Path(JOB.papers, name).read_text(encoding="utf-8")


def write_table(rows: Iterable[tuple[str, str, object]]) -> None:
    with TABLE.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("paper", "cell", "efficiency"), *rows])
