"""Each provider's wire format, against a local server that enforces what its docs say.

Hosted providers are reached as through a company's proxy: the test's server takes the tunnel and shows a certificate
for their host, from a test CA.
"""

import ssl

import pytest
import trustme
from scripted import Reply, ScriptedServer, completion, error
from workspace import Workspace

import sci_etl

# name: (host, path, key variable, format with a schema, token field, takes a temperature)
HOSTED = {
    "openai": ("api.openai.com", "/v1", "OPENAI_API_KEY", "json_schema", "max_completion_tokens", False),
    "azure": ("lab.example.org", "/openai/v1", "AZURE_OPENAI_API_KEY", "json_schema", "max_completion_tokens", False),
    "anthropic": ("api.anthropic.com", "/v1", "ANTHROPIC_API_KEY", "json_schema", "max_tokens", False),
    "gemini": (
        "generativelanguage.googleapis.com",
        "/v1beta/openai",
        "GEMINI_API_KEY",
        "json_schema",
        "max_tokens",
        False,
    ),
    "openrouter": ("openrouter.ai", "/api/v1", "OPENROUTER_API_KEY", "json_schema", "max_tokens", True),
    "deepseek": ("api.deepseek.com", "/v1", "DEEPSEEK_API_KEY", "json_object", "max_tokens", True),
    "mistral": ("api.mistral.ai", "/v1", "MISTRAL_API_KEY", "json_schema", "max_tokens", True),
    "groq": ("api.groq.com", "/openai/v1", "GROQ_API_KEY", "json_schema", "max_tokens", True),
}
LOCAL = {
    "ollama": "OLLAMA_HOST",
    "vllm": "VLLM_BASE_URL",
    "llama.cpp": "LLAMACPP_BASE_URL",
    "lmstudio": "LMSTUDIO_BASE_URL",
}


@pytest.fixture
def proxied(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*(facts[0] for facts in HOSTED.values())).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    project = Workspace(tmp_path / "project", ScriptedServer(tls=context))
    project.env = {
        "HTTPS_PROXY": f"http://127.0.0.1:{project.server.port}",
        "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
        "AZURE_OPENAI_ENDPOINT": "https://lab.example.org/",
    }
    project.add_papers(1)
    yield project
    project.server.close()


def assert_strict(schema):
    assert not schema.keys() & {"minimum", "maximum", "maxItems", "allOf", "not"}
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False
        assert sorted(schema["required"]) == sorted(schema["properties"])
    for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        assert_strict(part)


@pytest.mark.parametrize("name", HOSTED)
def test_a_hosted_provider_gets_its_own_key_and_dialect(proxied, name):
    host, path, variable, answer_format, token_field, takes_temperature = HOSTED[name]
    proxied.write(".env", "".join(f"{facts[2]}=secret-of-{facts[2]}\r\n" for facts in HOSTED.values()))
    proxied.write("sci-etl.yaml", "options: {max_tokens: 500}")

    ran = proxied.cli("run", "--model", f"{name}/vendor/model-1")

    assert (ran.code, len(proxied.server.requests)) == (0, 2)
    for seen in proxied.server.requests:
        assert (seen.headers["host"], seen.path) == (host, f"{path}/chat/completions")
        assert seen.headers["authorization"] == f"Bearer secret-of-{variable}"
        assert (seen.body["model"], seen.body["response_format"]["type"]) == ("vendor/model-1", answer_format)
        assert [field for field in seen.body if field.startswith("max_")] == [token_field]
        assert ("temperature" in seen.body) == takes_temperature
        assert (seen.body.get("provider") == {"require_parameters": True}) == (name == "openrouter")
        assert "JSON" in seen.system
        if answer_format == "json_schema":
            assert seen.body["response_format"]["json_schema"]["strict"] is True
            assert_strict(seen.body["response_format"]["json_schema"]["schema"])
    assert b"secret-of" not in proxied.everything_written()


def test_anthropic_is_never_asked_for_a_json_object(proxied):
    proxied.write("prompts/extraction.md", "List each cell.")
    proxied.env["ANTHROPIC_API_KEY"] = "some-key"

    assert proxied.cli("run", "--model", "anthropic/model-1").code == 0
    assert "response_format" not in proxied.server.requests[1].body


def test_a_listed_price_gives_the_cost_and_a_warm_run_loads_neither_prices_nor_a_key(proxied):
    proxied.env["OPENAI_API_KEY"] = "some-key"
    usage = proxied.cli("run", "--model", "openai/gpt-6-luna", "--json").json["usage"]
    assert usage["cost"] == pytest.approx((usage["input_tokens"] * 0.1 + usage["output_tokens"] * 0.5) / 1e6)

    proxied.env = {"PYTHONPROFILEIMPORTTIME": "1"}
    warm = proxied.cli("run", "--json")

    assert (warm.json["usage"]["cost"], warm.json["usage"]["saved"]) == (0, pytest.approx(usage["cost"]))
    assert not [
        heavy for heavy in ("genai_prices", "httpx", "xllamacpp", "pypdfium2", "pint") if f" {heavy}" in warm.err
    ]


def test_a_certificate_from_an_unknown_authority_is_refused(proxied):
    trustme.CA().cert_pem.write_to_path(proxied.env["SSL_CERT_FILE"])
    proxied.env["OPENAI_API_KEY"] = "some-key"

    ran = proxied.cli("run", "--model", "openai/model-1")

    assert (ran.code, "certificate" in ran.err, proxied.server.requests) == (2, True, [])


@pytest.mark.parametrize("name", LOCAL)
def test_a_local_server_needs_no_key_and_is_not_sent_through_the_proxy(project, name):
    project.add_papers(1)
    project.env = {LOCAL[name]: f"127.0.0.1:{project.server.port}", "HTTP_PROXY": "http://127.0.0.1:1"}

    assert project.cli("run", "--model", f"{name}/model-1").code == 0

    seen = project.server.requests[0]
    assert (seen.path, seen.body["temperature"], "authorization" in seen.headers) == ("/v1/chat/completions", 0, False)


def test_a_providers_key_never_goes_to_another_url_or_after_a_redirect(project):
    project.add_papers(1)
    project.env["OPENAI_API_KEY"] = "for-openai-only"
    project.server.answer = lambda seen: Reply(b"", 307, {"Location": f"{project.server.url}/x/chat/completions"})

    assert project.run("--model", "openai/gpt-6-luna").code == 2

    (seen,) = project.server.requests
    assert (seen.body["model"], "authorization" in seen.headers) == ("openai/gpt-6-luna", False)


def test_the_same_name_at_another_endpoint_is_a_miss(project):
    project.add_papers(1)
    project.run()

    assert project.run("--base-url", project.server.url + "2").json["cache"]["miss_reasons"] == {"changed model": 2}


def test_an_unknown_endpoint_is_adapted_to_once_and_the_rerun_hits(project):
    def picky(seen):
        if "temperature" in seen.body:
            return error(400, "Unsupported value", param="temperature")
        if "max_tokens" in seen.body:
            return Reply({"detail": [{"loc": ["body", "max_tokens"], "msg": "Extra inputs are not permitted"}]}, 422)
        if "response_format" in seen.body:
            return Reply({"error": "This response_format type is unavailable now"}, 400)
        return None

    project.add_papers(20)
    project.write("sci-etl.yaml", "options: {max_tokens: 500}")
    project.server.answer = picky

    assert project.run("--concurrency", 4).code == 0

    assert len(project.server.take()) <= 30 + 4 + 4
    entry = project.cli("cache", "list", "--json").json[0]
    assert entry["sent"] == {"max_completion_tokens": 500, "response_format": "text"}
    assert project.run().json["cache"]["misses"] == 0


@pytest.mark.parametrize(
    "pages",
    [
        lambda w: {"/v1/models": {"data": [{"id": "test-model", "root": w}]}},
        lambda w: {
            "/v1/models": {"data": [{"id": "alias", "meta": {"size": 1}}]},
            "/props": {"model_path": f"/m/{w}.gguf"},
        },
        lambda w: {
            "/v1/models": {"data": [{"id": "x"}]},
            "/api/tags": {"models": [{"name": "test-model:latest", "digest": w}]},
        },
        lambda w: {
            "/v1/models": {"data": [{"id": "test-model", "owned_by": "organization_owner"}]},
            "/api/v0/models": {"data": [{"id": "test-model", "quantization": w}]},
        },
    ],
    ids=["vLLM", "llama.cpp", "Ollama", "LM Studio"],
)
def test_other_weights_under_the_same_name_are_a_miss(project, pages):
    project.add_papers(1)
    asked = []
    for weights in ("one", "two", "one"):
        project.server.routes = {
            ("GET", path): lambda *_, page=page: Reply(page) for path, page in pages(weights).items()
        }
        asked.append(
            sci_etl.run(project=project.folder, model="test-model", base_url=project.server.url).summary["usage"][
                "requests"
            ]
        )
    project.server.close()

    assert asked == [2, 2, 0]
    assert project.run().code == 0


def test_a_prompt_that_ollama_truncated_is_split_and_never_taken_as_read(project):
    def ollama(seen):
        if len(seen.paper) < 16_000:
            return None
        reply = completion('{"entities": []}', usage={"prompt_tokens": 2050, "completion_tokens": 5})
        reply.body["system_fingerprint"] = "fp_ollama"
        return reply

    project.add_papers(1, filler=270)
    project.server.answer = ollama

    assert project.run().json["entities"] == 1
