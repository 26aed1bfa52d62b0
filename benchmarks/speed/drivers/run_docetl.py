"""Both stages in DocETL, as a filter and a map over its own folder reader, with its disk cache."""

import os
from pathlib import Path

from job import HEAD_CHARS, JOB, write_table

# DocETL opens its cache on import.
os.environ.update(DOCETL_HOME_DIR=str(Path.cwd()), OPENAI_BASE_URL=JOB.url)

import docetl

docetl.default_model = JOB.model
papers = (
    docetl.read_dir(JOB.papers)
    .filter(
        prompt=f"{JOB.relevance}\n{{{{ input.text[:{HEAD_CHARS}] }}}}",
        output={"schema": {"relevant": "bool"}, "mode": "structured_output"},
    )
    .map(
        prompt=f"{JOB.extraction}\n{{{{ input.text }}}}",
        output={"schema": {"entities": "list[{cell: str, efficiency: float}]"}, "mode": "structured_output"},
    )
    .collect(max_threads=JOB.concurrency)
)
write_table((paper["filename"], row["cell"], row["efficiency"]) for paper in papers for row in paper["entities"])
