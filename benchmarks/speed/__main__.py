"""Times sci-etl beside its peers, and prints a Markdown table of the targets met and missed."""

from __future__ import annotations

import argparse
from pathlib import Path

from .endpoint import DELAY, running_endpoint
from .process import RunError
from .results import Line, Results
from .tools import OURS, PEERS
from .workloads import Bench, CacheCommands, CacheHit, Review


def workloads(scale: float) -> dict[str, Review | CacheCommands | CacheHit]:
    def scaled(size: int) -> int:
        return max(4, round(size * scale))

    def text(count: int, heat: Review | None = None) -> Review:
        cold = Line(f"{count:,} papers, cold, 256 in flight", faster=2, megabytes=120)
        return Review(count, 256, cold, Line(f"{count:,} papers, all cached", faster=3), heat=heat)

    small, steady, pdfs = text(scaled(3_000)), scaled(2_000), scaled(60)
    # Every paper is screened, and half are extracted. The target is 8% over what the endpoint alone needs.
    at_limit = Line(f"{steady:,} papers, cold, 64 in flight", seconds=1.5 * steady * DELAY / 64 * 1.08)
    return {
        "small": small,
        "large": text(scaled(10_000), small),
        "steady": Review(steady, 64, at_limit, heat=small),
        "pdf": Review(pdfs, 64, Line(f"{pdfs} PDFs, cold", 2), Line(f"{pdfs} PDFs, all cached", 15), pdf=True),
        "commands": CacheCommands(scaled(1_000)),
        "million": CacheCommands(scaled(1_000_000)),
        "hit": CacheHit(scaled(5_000)),
    }


def parse_arguments() -> argparse.Namespace:
    names, tools = list(workloads(1)), [OURS, *PEERS]
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, default=Path("build/speed"), help="folder for environments, papers and results.json")
    add("--pdfs", type=Path, help="folder of real papers, for the pdf workload")
    add("--workloads", nargs="*", choices=names, default=names, help="default: all; none prints the saved table")
    add("--tools", nargs="+", choices=tools, default=tools, help="default: all; the others keep their saved figures")
    add("--repeats", type=int, default=3, help="runs for each median (default: 3)")
    add("--limit", type=float, default=120, help="seconds after which a run is stopped (default: 120)")
    add("--scale", type=float, default=1, help="multiplies every size; 0.01 tries the harness out")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    results, known = Results(work / "results.json"), workloads(options.scale)
    try:
        with running_endpoint() as endpoint:
            bench = Bench(work, options.tools, options.repeats, options.limit, options.pdfs, endpoint, results)
            for name in options.workloads:
                known[name].run(bench)
    except RunError as error:
        raise SystemExit(f"A workload could not be set up: {error}") from None
    finally:
        print(results.table([line for workload in known.values() for line in workload.lines]))


if __name__ == "__main__":
    main()
