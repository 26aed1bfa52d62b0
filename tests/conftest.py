import os
import shutil
import subprocess

import pytest
import redis
from scripted import ScriptedServer
from workspace import Workspace, free_port, wait_until


@pytest.fixture(autouse=True)
def _away_from_the_users_own_data(monkeypatch, request, tmp_path_factory):
    for name in list(os.environ):
        is_ours = name.startswith("SCI_ETL_") and name != "SCI_ETL_MODELS"
        if is_ours or name.endswith(("_API_KEY", "_API_TOKEN", "_BASE_URL", "OLLAMA_HOST", "_OPENAI_ENDPOINT")):
            monkeypatch.delenv(name)
        if name.upper().endswith("_PROXY") and not request.node.get_closest_marker("model"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


@pytest.fixture
def project(tmp_path, server):
    return Workspace(tmp_path / "project", server)


class RedisServer:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis(port=self.port, host="127.0.0.1", retry=None)
        self._command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder)]
        self.start()

    def start(self):
        self.process = subprocess.Popen([*self._command, "--appendonly", "yes"], stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    started = RedisServer(tmp_path_factory.mktemp("redis"))
    yield started
    started.process.kill()
    started.process.wait()
