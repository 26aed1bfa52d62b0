"""Both stages in LangExtract, with a whole paper to a request, and without fuzzy alignment."""

import langextract as lx
from job import JOB, full_text, head, paper_paths, write_table
from langextract.providers.openai import OpenAILanguageModel

MODEL = OpenAILanguageModel(JOB.model, api_key="unused", base_url=JOB.url, max_workers=JOB.concurrency)


def extract(texts: dict[str, str], prompt: str, example: lx.data.Extraction) -> list[lx.data.AnnotatedDocument]:
    return lx.extract(
        [lx.data.Document(text, document_id=name) for name, text in texts.items()],
        prompt,
        examples=[lx.data.ExampleData("The galena cell Q1 gave 9.5 percent.", [example])],
        model=MODEL,
        use_schema_constraints=False,
        max_char_buffer=10**6,
        batch_length=JOB.concurrency * 4,
        max_workers=JOB.concurrency,
        resolver_params={"enable_fuzzy_alignment": False},
        show_progress=False,
    )


heads = {path.name: head(path) for path in paper_paths()}
screened = extract(heads, JOB.relevance, lx.data.Extraction("absorber", "galena"))
texts = {paper.document_id: full_text(paper.document_id) for paper in screened if paper.extractions}
papers = extract(texts, JOB.extraction, lx.data.Extraction("cell", "Q1", attributes={"efficiency": "9.5"}))
write_table(
    (paper.document_id, cell.extraction_text, cell.attributes["efficiency"])
    for paper in papers
    for cell in paper.extractions
)
