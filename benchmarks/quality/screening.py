"""Scores the relevance screen, with the embedded model, on labelled records."""

import asyncio

from recording import RecordedClient, Recording, arguments
from screening_sets import TOPIC_CRITERIA, topic, wilson

from sci_etl.papers.paper import Paper
from sci_etl.results.scores import ScreeningScore
from sci_etl.stages.prompts import Prompt
from sci_etl.stages.screening import Screen
from sci_etl.stages.small_model import THRESHOLD


def share(count, total):
    low, high = ScreeningScore(tp=count, fn=total - count).recall_ci
    return f"{count} of {total} ({count / total:.2f}, 95% interval {low:.2f} to {high:.2f})"


async def measure(name, criteria, records, client):
    screen = Screen(Prompt.parse(criteria), client, small_model=True)
    includes, excludes = [], []
    client.recording.calls.clear()
    for title, abstract, relevant in records:
        verdict = await screen.judge(Paper(title=title, abstract=abstract, read="abstract"))
        (includes if relevant else excludes).append(verdict.answers[0].value)

    auc = sum((a > b) + (a == b) / 2 for a in includes for b in excludes) / len(includes) / len(excludes)
    print(f"{name}: AUC {auc:.2f}, lowest relevant {min(includes):.3g}; {client.recording.cost(len(records))}")
    for threshold in sorted({THRESHOLD, 0.05, 0.1, 0.5}):
        kept = share(sum(p >= threshold for p in includes), len(includes))
        dropped = share(sum(p < threshold for p in excludes), len(excludes))
        print(f"  threshold {threshold}: relevant kept {kept}; irrelevant excluded {dropped}")


async def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=["wilson", *TOPIC_CRITERIA], default=["wilson", *TOPIC_CRITERIA])
    args = parser.parse_args()
    client = RecordedClient(Recording(args.answers))
    for name in args.sets:
        criteria, records = wilson(args.corpus, args.part) if name == "wilson" else topic(args.corpus, name)
        await measure(name, criteria, records, client)


if __name__ == "__main__":
    asyncio.run(main())
