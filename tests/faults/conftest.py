"""After any faults and one clean rerun, the CSV bytes equal an undisturbed run's, and little was paid for twice.

`FAULT_ROUNDS` and `FAULT_SEED` set how long the suite runs, and which faults it draws.
"""

import os
import random
import shutil
import time

import pytest
from reportlab.pdfgen.canvas import Canvas
from workspace import paper_text

CONCURRENCY = 4


@pytest.fixture
def rounds():
    return int(os.environ.get("FAULT_ROUNDS", 12))


@pytest.fixture
def chance(request):
    return random.Random(f"{os.environ.get('FAULT_SEED', 0)} {request.node.name}")


@pytest.fixture
def known(project):
    """A project of text files, PDFs and an export, with what an undisturbed run of it gives."""
    project.add_papers(30, filler=30)
    records = "".join(f"Record {n} on solar cells,The Rec{n}X cell reached {n}.5%.,10.1234/r{n}\n" for n in range(1, 9))
    project.write("papers/export.csv", f"title,abstract,doi\n{records}")
    for number in range(100, 104):
        page = Canvas(str(project.folder / f"papers/{number}.pdf"))
        for row, line in enumerate(paper_text(number, filler=30).replace(". ", ".\n").splitlines()):
            page.drawString(60, 800 - 16 * row, line)
        page.save()
    project.write("sci-etl.yaml", f"model: test-model\nbase_url: {project.server.url}\nconcurrency: {CONCURRENCY}\n")
    project.server.delay = 0.01
    started = time.monotonic()
    assert project.cli("run").code == 0
    project.seconds, project.in_flight = time.monotonic() - started, CONCURRENCY
    project.right, project.needed = project.csv_bytes(), len(project.server.take())
    for name in (".sci-etl", "results"):
        shutil.rmtree(project.folder / name)
    return project
