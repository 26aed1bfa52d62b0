import json
import subprocess
import sys
from pathlib import Path


def test_the_speed_benchmark_times_checked_runs_of_sci_etl(tmp_path):
    options = ["--tools", "sci-etl", "--workloads", "small", "hit", "--scale", "0.002", "--repeats", "1"]
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks.speed", "--work", tmp_path, *options]

    table = subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")

    saved = json.loads((tmp_path / "results.json").read_text())["lines"]
    assert {work: [run["requests"] for run in tools["sci-etl"]["runs"]] for work, tools in saved.items()} == {
        "6 papers, cold, 256 in flight": [9],
        "6 papers, all cached": [0],
        "One cache hit from Python, on disk": [0],
    }
    assert all(f"| {work} |" in table for work in saved)
