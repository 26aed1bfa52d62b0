"""Scores extraction with the embedded model on BC5CDR abstracts, and LangExtract with the same model and examples."""

import asyncio
import json
import random
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from recording import RecordedClient, Recording, arguments
from screening_sets import read_jsonl

from sci_etl.llm.chat import read_usage
from sci_etl.llm.client import Answer
from sci_etl.llm.embedded.process import ModelProcess
from sci_etl.papers.paper import Paper
from sci_etl.papers.sentences import sentences
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.prompts import Prompt

HERE = Path(__file__).parent
PROMPT = Prompt.parse((HERE / "chemicals_and_diseases.md").read_text(encoding="utf-8"))


def sample(corpus, part, size):
    records = read_jsonl(corpus / "gold/bc5cdr_test_200.jsonl")
    random.Random(0).shuffle(records)
    return (records[:100] if part == "report" else records[100:])[:size]


async def run_ours(records, recording):
    client = RecordedClient(recording)
    extractor = Extractor(PROMPT, client, small_model=True)
    found = []
    for record in records:
        text = "\n".join([record["title"], *sentences(record["abstract"])])
        extraction = await extractor.extract(Paper(text=text, read="abstract"))
        found.append([(row.values["name"], row.values["type"]) for row in extraction.rows])
    await client.inner.aclose()
    return found


def run_langextract(records, recording, python):
    """Its requests reach the same llama.cpp set-up unchanged. Only the model's time is counted, as for ours."""
    model = ModelProcess(None, None)

    async def relay(body):
        reply = await model.ask({"max_tokens": 1024, "seed": 0} | body)
        return Answer(json.dumps(reply), read_usage(reply))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = asyncio.run(recording.get(body, lambda: relay(body)))
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply.encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    job = {
        "base_url": f"http://127.0.0.1:{server.server_port}/v1",
        "instructions": PROMPT.instructions,
        "examples": [example.model_dump() for example in PROMPT.examples],
        "texts": [f"{record['title']} {record['abstract']}" for record in records],
    }
    found = subprocess.check_output([python, HERE / "langextract_peer.py"], input=json.dumps(job).encode())
    model.close()
    return json.loads(found)


def count(records, found):
    """(right, given, labelled) for each abstract, on distinct lower-cased (name, type) pairs."""
    counts = []
    for record, pairs in zip(records, found, strict=True):
        labelled = {(entity["text"].lower(), entity["type"]) for entity in record["entities"]}
        given = {(name.lower(), kind) for name, kind in pairs}
        counts.append((len(given & labelled), len(given), len(labelled)))
    return counts


def f1(counts):
    right, given, labelled = map(sum, zip(*counts, strict=True))
    return 2 * right / (given + labelled)


def bootstrap(statistic, items):
    rng = random.Random(0)
    values = sorted(statistic(rng.choices(items, k=len(items))) for _ in range(2000))
    return f"{statistic(items):.2f} (95% interval {values[50]:.2f} to {values[-51]:.2f})"


def show(name, counts, recording):
    right, given, labelled = map(sum, zip(*counts, strict=True))
    print(
        f"{name}: precision {right / given:.2f}, recall {right / labelled:.2f} of {labelled}, F1", bootstrap(f1, counts)
    )
    print(f"  {recording.cost(len(counts))}")
    recording.calls.clear()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=24, help="how many abstracts")
    parser.add_argument("--langextract", metavar="PYTHON", help="an interpreter that has langextract[openai]")
    args = parser.parse_args()
    records, recording = sample(args.corpus, args.part, args.size), Recording(args.answers)
    ours = count(records, asyncio.run(run_ours(records, recording)))
    show("sci-etl", ours, recording)
    if args.langextract:
        theirs = count(records, run_langextract(records, recording, args.langextract))
        show("LangExtract", theirs, recording)
        pairs = list(zip(ours, theirs, strict=True))
        print("lead in F1:", bootstrap(lambda drawn: f1([a for a, _ in drawn]) - f1([b for _, b in drawn]), pairs))


if __name__ == "__main__":
    main()
