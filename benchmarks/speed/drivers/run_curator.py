"""Both stages in Curator, on its OpenAI backend, with rate limits out of the way."""

import json
from typing import Any

from bespokelabs import curator
from datasets import Dataset
from job import JOB, full_text, head, paper_paths, write_table

Item = dict[str, Any]
SETTINGS = {
    "model_name": JOB.model,
    "backend": "openai",
    "backend_params": {
        "base_url": JOB.url,
        "max_concurrent_requests": JOB.concurrency,
        "max_requests_per_minute": 10**8,
        "max_tokens_per_minute": 10**12,
    },
}


class Screen(curator.LLM):
    def prompt(self, item: Item) -> str:
        return item["text"]

    def parse(self, item: Item, response: str) -> Item:
        return {"paper": item["paper"], "relevant": json.loads(response)["relevant"]}


class Extract(Screen):
    def parse(self, item: Item, response: str) -> list[Item]:
        return [{"paper": item["paper"], **entity} for entity in json.loads(response)["entities"]]


heads = Dataset.from_list([{"paper": path.name, "text": head(path)} for path in paper_paths()])
verdicts = Screen(system_prompt=JOB.relevance, **SETTINGS)(heads, working_dir="cache").dataset.to_list()
texts = Dataset.from_list([{"paper": v["paper"], "text": full_text(v["paper"])} for v in verdicts if v["relevant"]])
rows = Extract(system_prompt=JOB.extraction, **SETTINGS)(texts, working_dir="cache").dataset.to_list()
write_table((row["paper"], row["cell"], row["efficiency"]) for row in rows)
