"""Runs LangExtract on the texts that come on standard input. It needs an environment with `langextract[openai]`."""

import json
import sys

import langextract as lx


def as_example(example):
    found = [lx.data.Extraction(entity["type"], entity["name"]) for entity in example["entities"]]
    return lx.data.ExampleData(example["text"], found)


def extract(text, job):
    endpoint = {"base_url": job["base_url"], "api_key": "none", "temperature": 0.0}
    document = lx.extract(
        text,
        prompt_description=job["instructions"],
        examples=[as_example(example) for example in job["examples"]],
        config=lx.factory.ModelConfig(model_id="embedded", provider="OpenAILanguageModel", provider_kwargs=endpoint),
        max_workers=1,
        show_progress=False,
    )
    return [[found.extraction_text, found.extraction_class] for found in document.extractions]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    json.dump([extract(text, job) for text in job["texts"]], sys.stdout)
