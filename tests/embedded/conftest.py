import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from gguf.vocab import bytes_to_unicode

from sci_etl.llm.embedded.conversion import convert

WIDTH = 64
TEMPLATE = "{% for message in messages %}{{ '\n' + message['content'] }}{% endfor %}"


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A one-layer Granite whose layer adds nothing, so it repeats the last token that it read for ever."""
    folder = tmp_path_factory.mktemp("checkpoint")
    tokens = ["<|end|>", *bytes_to_unicode().values(), "Ye", "Yes", "No"]
    embeddings = np.random.default_rng(0).choice([-1.0, 1.0], (len(tokens), WIDTH))
    tensors = {"model.embed_tokens.weight": embeddings, "model.norm.weight": np.ones(WIDTH)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        tensors[f"model.layers.0.{name}.weight"] = np.ones(WIDTH)
    for name in [*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
        tensors[f"model.layers.0.{name}_proj.weight"] = np.zeros((WIDTH, WIDTH))
    write_safetensors(folder / "model.safetensors", tensors)
    files = {
        "model.safetensors.index.json": {"weight_map": dict.fromkeys(tensors, "model.safetensors")},
        "config.json": {
            "vocab_size": len(tokens),
            "max_position_embeddings": 8192,
            "rope_theta": 10000.0,
            "rms_norm_eps": 1e-5,
            **dict.fromkeys(["hidden_size", "intermediate_size"], WIDTH),
            **dict.fromkeys(["num_hidden_layers", "num_attention_heads", "num_key_value_heads"], 1),
            **dict.fromkeys(["attention_multiplier", "embedding_multiplier", "residual_multiplier"], 1.0),
            "logits_scaling": 1.0,
        },
        "tokenizer.json": {
            "added_tokens": [{"content": "<|end|>", "id": 0}],
            "model": {
                "vocab": {token: number for number, token in enumerate(tokens)},
                "merges": [["Y", "e"], ["Ye", "s"], ["N", "o"]],
            },
        },
        "tokenizer_config.json": {
            **dict.fromkeys(["bos_token", "eos_token", "pad_token"], "<|end|>"),
            "add_bos_token": False,
            "chat_template": TEMPLATE,
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def write_safetensors(path, tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        halves = (tensor.astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": tensor.shape, "data_offsets": [len(data), len(data) + len(halves)]}
        data += halves
    encoded = json.dumps(header).encode()
    path.write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)


@pytest.fixture(scope="session")
def parrot(checkpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "parrot é.gguf"
    convert(checkpoint, path, lambda done, total: None)
    return path


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SCI_ETL_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def hub(checkpoint, models, tmp_path, monkeypatch):
    """A model hub on loopback that serves the checkpoint. It can refuse, or stall halfway through a file."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked += 1
            content = (checkpoint / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            self.end_headers()
            return content

        def do_GET(self):
            if "/resolve/" not in self.path:
                return self.send_error(404)
            content = self.do_HEAD()
            server.fetched.append(self.path.rpartition("/")[2])
            if server.stall_on == server.fetched[-1]:
                self.wfile.write(content[: len(content) // 2])
                server.stalled.set()
                return finished.wait()
            return self.wfile.write(content)

        def log_message(self, *_):
            pass

    finished = threading.Event()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked = 0
    server.status, server.fetched, server.stall_on, server.stalled = 200, [], "", threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield server
    finished.set()
    server.shutdown()
    server.server_close()
