"""Every other command at two sizes, ten times apart: python -m benchmarks.scale [RECORDS]

The large size is RECORDS abstracts in one export (100,000), and ten times as many cache entries.
"""

import csv
import sys
import tempfile
from pathlib import Path

from .speed.endpoint import running_endpoint
from .speed.papers import abstracts
from .speed.process import measure
from .speed.tools import OURS, SCI_ETL, prepare_run
from .speed.workloads import pad_archive

LIMIT_SECONDS = 1800
CONCURRENCY = 1024
FROM_PYTHON = "import sci_etl; sci_etl.run('records.csv', offline=True)"


def write_records(project, count):
    with (project / "records.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "title", "abstract", "doi", "label"])
        for number, (title, abstract) in enumerate(abstracts(count)):
            table.writerow([number, title, abstract, f"10.5555/invented.{number}", number % 2])


def steps(project, url, count):
    """Yield (what, command), making each step's input when its turn comes."""
    write_records(project, count)
    run = prepare_run(OURS, project, project, project / "records.csv", url, CONCURRENCY)
    yield "`read --json`", [SCI_ETL, "read", "records.csv", "--json"]
    yield f"`run`, cold, {CONCURRENCY:,} in flight", run
    yield "`run`, all cached", [*run, "--out", "again"]
    yield "The same from Python", [sys.executable, "-c", FROM_PYTHON]
    yield "`run --dry-run`, all new", [*run, "--dry-run", "--variant", "new"]
    yield "`eval`", [SCI_ETL, "eval", "--labels", "records.csv", "--json"]
    yield "`diff`", [SCI_ETL, "diff", "results", "again", "--json"]
    measure([SCI_ETL, "cache", "export", "archive.jsonl"], project, LIMIT_SECONDS)
    pad_archive(project / "archive.jsonl", 10 * count)
    for words in ("import archive.jsonl", "list", "export copy.jsonl", "prune --unused --yes", "clear --yes"):
        if words.startswith("clear"):
            measure([SCI_ETL, "cache", "import", "archive.jsonl"], project, LIMIT_SECONDS)
        yield f"`cache {words.split()[0]}`, ten entries a record", [SCI_ETL, "cache", *words.split()]


def main():
    large = int(sys.argv[1]) if sys.argv[1:] else 100_000
    runs = {}
    with running_endpoint() as endpoint:
        for count in (large // 10, large):
            with tempfile.TemporaryDirectory() as folder:
                for what, command in steps(Path(folder), endpoint.url(OURS), count):
                    runs.setdefault(what, []).append(run := measure(command, Path(folder), LIMIT_SECONDS)[0])
                    print(f"{count:,}: {what}: {run.seconds:.1f} s, {run.megabytes:.0f} MB", file=sys.stderr)
    print(f"| Work | {large // 10:,} records | {large:,} records | Time grows |\n|---|---|---|---|")
    for what, pair in runs.items():
        cells = " | ".join(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in pair)
        print(f"| {what} | {cells} | {pair[1].seconds / pair[0].seconds:.1f}x |")


if __name__ == "__main__":
    main()
