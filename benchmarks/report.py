"""How long the report takes to open in headless Chromium: python -m benchmarks.report"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from .scale import CONCURRENCY, LIMIT_SECONDS
from .speed.endpoint import running_endpoint
from .speed.papers import abstracts
from .speed.process import measure
from .speed.tools import OURS, prepare_run

ROWS_PER_PAPER = 10
NEXT_FRAME = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"


def make_report(project, url, rows):
    """Half of the records are relevant."""
    with (project / "records.csv").open("w", encoding="utf-8") as file:
        file.write("title,abstract\n")
        for number, (title, abstract) in enumerate(abstracts(2 * rows // ROWS_PER_PAPER)):
            more = (f"Cell ZX{number}Q{n} reached an efficiency of {n}.5 percent." for n in range(1, ROWS_PER_PAPER))
            file.write(f'"{title}","{abstract} {" ".join(more)}"\n')
    measure(prepare_run(OURS, project, project, project / "records.csv", url, CONCURRENCY), project, LIMIT_SECONDS)
    assert len((project / "results/entities.jsonl").read_bytes().splitlines()) == rows
    return project / "results/report.html"


def seconds(browser, report):
    page = browser.new_page(offline=True)
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.evaluate(NEXT_FRAME)
    took = time.perf_counter() - start
    page.close()
    return took


def main():
    with running_endpoint() as endpoint, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for rows in (10_000, 100_000):
            with tempfile.TemporaryDirectory() as folder:
                report = make_report(Path(folder), endpoint.url(OURS), rows)
                median = statistics.median(seconds(browser, report) for _ in range(5))
                print(f"{rows:,} rows, {report.stat().st_size / 1e6:.0f} MB: drawn in {median:.2f} s")


if __name__ == "__main__":
    main()
