import asyncio
import json

import pytest

from sci_etl.llm.client import Answer
from sci_etl.papers.paper import Paper
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.prompts import Prompt


class FunctionClient:
    """Answers with `reply`, or with what it returns for the request. Text is sent as it is, the rest as JSON."""

    model = "function"

    def __init__(self, reply):
        self.reply = reply
        self.requests = []

    async def complete(self, request):
        self.requests.append(request)
        reply = self.reply(request) if callable(self.reply) else self.reply
        return Answer(reply if isinstance(reply, str) else json.dumps(reply))


@pytest.fixture(scope="session")
def client_of():
    return FunctionClient


@pytest.fixture(scope="session")
def extract():
    """Run an extraction with these fields and front matter, for a model that gives these entities."""

    def run(fields, paper, *entities, settings="", **options):
        prompt = Prompt.parse(f"---\nfields: {fields}\n{settings}\n---\nExtract.")
        extractor = Extractor(prompt, FunctionClient({"entities": entities}), **options)
        return asyncio.run(extractor.extract(Paper(text=paper) if isinstance(paper, str) else paper))

    return run
