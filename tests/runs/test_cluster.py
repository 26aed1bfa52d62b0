"""`--cluster`, on a real scheduler, real workers and Redis."""

import subprocess
import sys

import pytest
from workspace import free_port, wait_until


class Cluster:
    def __init__(self):
        self.address = f"tcp://127.0.0.1:{(port := free_port())}"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.scheduler = self._start("scheduler", "--port", str(port), *local)
        self.workers = [self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *local) for _ in range(2)]

    def _start(self, *arguments):
        return subprocess.Popen([sys.executable, "-m", "dask", *arguments], stderr=subprocess.DEVNULL)


@pytest.fixture
def cluster(project, redis_server):
    from distributed import Client

    started = Cluster()
    project.add_papers(60)
    project.on_cluster = ["--cluster", started.address, "--cache", redis_server.url, "--concurrency", 4]
    try:
        with Client(started.address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield started
    finally:
        for process in (*started.workers, started.scheduler):
            process.kill()
            process.wait()


def test_a_cluster_writes_a_local_runs_bytes_within_its_concurrency_and_cap(project, cluster):
    personal = {"reason": "Ask a.b@example.org.", "relevant": False}
    project.server.answer = lambda seen: personal if "trial 59." in seen.paper else None
    project.run("--out", "local")
    project.server.take()
    project.server.delay, project.server.most_in_flight = 0.03, 0

    capped = project.run(*project.on_cluster, "--max-requests", 50)
    assert (capped.code, len(project.server.requests), capped.json["usage"]["requests"]) == (1, 50, 50)
    rest = project.run(*project.on_cluster)

    assert (rest.code, rest.json["cache"]["hits"], len(project.server.requests)) == (0, 50, 90)
    assert rest.json["withheld_papers"] == ["p059.txt"]
    assert project.server.most_in_flight == 4
    assert project.csv_bytes() == project.csv_bytes("local")


def test_a_worker_killed_midway_loses_nothing(project, cluster):
    project.run("--out", "local")
    project.server.take()
    project.server.delay = 0.1
    process = project.start(*project.run_arguments, *project.on_cluster)
    wait_until(lambda: len(project.server.requests) >= 30)

    cluster.workers[0].kill()

    assert project.finish(process).code == 0
    assert len(project.server.requests) <= 90 + 2
    assert project.csv_bytes() == project.csv_bytes("local")


def test_the_workers_stop_asking_when_the_run_is_killed(project, cluster):
    from distributed import Client

    project.server.delay = 0.5
    process = project.start(*project.run_arguments, *project.on_cluster)
    wait_until(lambda: len(project.server.requests) >= 4)

    process.kill()
    process.communicate()

    with Client(cluster.address) as client:
        wait_until(lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values()))
    assert len(project.server.requests) < 30


def test_a_scheduler_that_is_not_there_is_a_clear_error(project, redis_server):
    project.add_papers(1)

    ran = project.run("--cluster", "nonsense://x", "--cache", redis_server.url)

    assert (ran.code, "No Dask scheduler" in ran.err) == (2, True)
