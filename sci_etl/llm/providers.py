"""The known providers. To add one, add a line to `PROVIDERS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

AnswerFormat = Literal["json_schema", "json_object", "text"]


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key_variable: str
    url_variable: str = ""
    """Names the host, where each user has their own."""
    with_schema: AnswerFormat = "json_schema"
    without_schema: AnswerFormat = "json_object"
    limit_field: str = "max_tokens"
    temperature: float | None = 0.0
    """The default. None where current models refuse any."""
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    price_list: str = ""
    """The provider's id in genai-prices."""
    local: bool = False
    concurrency: int = 32
    """The default. A server on a laptop answers a few requests at a time, and the rest would time out."""
    has_batches: bool = False


OTHER = Provider("The endpoint", "", "SCI_ETL_API_KEY", has_batches=True)

# fmt: off
PROVIDERS = {
    "openai": Provider(
        "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY",
        limit_field="max_completion_tokens", temperature=None, price_list="openai", has_batches=True),
    "azure": Provider(
        "Azure OpenAI", "/openai/v1", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT",
        limit_field="max_completion_tokens", temperature=None, price_list="azure"),
    "anthropic": Provider(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY",
        without_schema="text", temperature=None, price_list="anthropic"),
    "gemini": Provider(
        "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY",
        temperature=None, price_list="google"),
    "openrouter": Provider(
        "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", price_list="openrouter",
        # Without these it drops the schema, and the middle of a long prompt, and says nothing.
        extra_body={"provider": {"require_parameters": True},
                    "plugins": [{"id": "context-compression", "enabled": False}]}),
    "deepseek": Provider(
        "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY",
        with_schema="json_object", price_list="deepseek"),
    "mistral": Provider("Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", price_list="mistral"),
    "groq": Provider("Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", price_list="groq"),
    "ollama": Provider("Ollama", "http://localhost:11434/v1", "", "OLLAMA_HOST", local=True, concurrency=4),
    "vllm": Provider("vLLM", "http://localhost:8000/v1", "VLLM_API_KEY", "VLLM_BASE_URL", local=True),
    "llamacpp": Provider(
        "llama.cpp", "http://127.0.0.1:9931/v1", "LLAMA_API_KEY", "LLAMACPP_BASE_URL", local=True, concurrency=4),
    "lmstudio": Provider(
        "LM Studio", "http://localhost:1234/v1", "LM_API_TOKEN", "LMSTUDIO_BASE_URL",
        without_schema="text", local=True, concurrency=4),
}
# fmt: on


def find_provider(prefix: str) -> Provider | None:
    """Look a provider up as people spell it: `llama.cpp`, `LM-Studio`, `azure_openai`."""
    spelling = "".join(filter(str.isalnum, prefix.lower()))
    by_name = {"".join(filter(str.isalnum, provider.name.lower())): provider for provider in PROVIDERS.values()}
    return PROVIDERS.get(spelling) or by_name.get(spelling)
