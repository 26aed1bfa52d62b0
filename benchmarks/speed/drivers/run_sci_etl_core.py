"""Both stages in the pipeline of sci-etl-core, with its cache. It has no source for a folder, so here is one."""

import asyncio
from pathlib import Path

import sci_etl_core as core
from job import HEAD_CHARS, JOB, TABLE, full_text, head, paper_paths


class Folder(core.AsyncExtractor):
    """One page for all papers, since the pipeline drains between pages."""

    def __init__(self) -> None:
        self.pdf_texts: dict[str, str] = {}

    async def fetch_page(self, query: str, cursor: str | None, page_size: int) -> core.ListingPage:
        records = tuple(map(self.record, paper_paths()))
        return core.ListingPage(records=records, entries=len(records), next_cursor=None)

    async def fetch_full_text(self, record: core.RawRecord) -> str:
        return self.pdf_texts.get(record.record_id) or full_text(record.record_id)

    def record(self, path: Path) -> core.RawRecord:
        if path.suffix == ".pdf":
            from sci_etl_core.parsers import PdfPlumberParser

            text = self.pdf_texts[path.name] = PdfPlumberParser().extract_text(path.read_bytes())
        else:
            text = head(path)
        title, _, abstract = text[:HEAD_CHARS].partition("\n")
        return core.RawRecord(record_id=path.name, title=title, abstract=abstract)


async def main() -> None:
    client = core.AsyncOpenAICompatibleClient(api_key="unused", base_url=JOB.url, model=JOB.model)
    cache = core.AsyncSqliteLLMResponseCache("cache.sqlite")
    cached = core.CachingLLMClient(client, cache)
    # On disk, the list of finished papers would cost a sync for each, and a rerun would skip them all.
    state = core.AsyncSqliteStateManager(":memory:")
    async with core.AsyncETLPipeline(
        extractor=Folder(),
        relevance_filter=core.AsyncLLMRelevanceFilter(cached, JOB.relevance, timeout=120, default_on_error=False),
        entity_extractor=core.AsyncLLMEntityExtractor(cached, JOB.extraction, result_key="entities"),
        exporter=core.AsyncCsvExporter(TABLE, columns=["cell", "efficiency"]),
        state_manager=state,
        max_concurrency=JOB.concurrency,
        closeables=[client, cache, state],
    ) as pipeline:
        await pipeline.run(query="", page_size=10**9)


asyncio.run(main())
