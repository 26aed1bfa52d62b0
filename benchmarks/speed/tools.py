"""The tools that are compared: how each is installed and started."""

from __future__ import annotations

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

from .papers import EXTRACTION_PROMPT, RELEVANCE_PROMPT

OURS = "sci-etl"
PEERS = ("sci-etl-core", "curator", "docetl", "langextract")
READS_PDFS = (OURS, "sci-etl-core", "docetl")
HAS_CACHE = (OURS, "sci-etl-core", "curator", "docetl")
REQUIREMENTS = {
    "sci-etl-core": ["sci-etl-core[async,llm,pdf]==0.7.0"],
    "sci-etl-cli": ["sci-etl-cli==0.4.0"],
    "curator": ["bespokelabs-curator==0.1.31"],
    "docetl": ["docetl==0.3.0", "pymupdf==2.2"],
    "langextract": ["langextract[openai]==1.7.1"],
}
SCI_ETL = Path(sysconfig.get_path("scripts"), "sci-etl")
DRIVERS = Path(__file__).with_name("drivers")

# Some peers look up a tokenizer and a price by the model's name, so it is one that they know.
_MODEL = "gpt-4o-mini"
_FIELDS = "---\nfields:\n  cell: {type: text, required: true}\n  efficiency: {type: number, required: true}\n---\n"


def installed(work: Path, peer: str) -> Path:
    """The folder of programs in a peer's own environment, which is made on first use."""
    environment = work / "envs" / peer
    record, wanted = environment / "requirements.txt", "\n".join(REQUIREMENTS[peer])
    if not record.exists() or record.read_text() != wanted:
        print(f"Installing {peer}", file=sys.stderr)
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, environment], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", str(environment)]
        subprocess.run([*uv, *install, *REQUIREMENTS[peer]], check=True)
        record.write_text(wanted)
    return environment / ("Scripts" if sys.platform == "win32" else "bin")


def prepare_run(tool: str, work: Path, project: Path, papers: Path, url: str, concurrency: int) -> list[object]:
    """Set up `project`. Return the command that, run there, writes results/entities.csv."""
    (project / "results").mkdir(exist_ok=True)
    if tool == OURS:
        (project / "prompts").mkdir(exist_ok=True)
        (project / "prompts/relevance.md").write_text(RELEVANCE_PROMPT)
        (project / "prompts/extraction.md").write_text(_FIELDS + EXTRACTION_PROMPT)
        return [SCI_ETL, "run", papers, "--base-url", url, "--model", _MODEL, "--concurrency", concurrency, "--json"]
    job = {"papers": str(papers), "url": url, "model": _MODEL, "concurrency": concurrency}
    prompts = {"relevance": RELEVANCE_PROMPT, "extraction": EXTRACTION_PROMPT}
    (project / "job.json").write_text(json.dumps(job | prompts))
    return [installed(work, tool) / "python", DRIVERS / f"run_{tool.replace('-', '_')}.py"]
