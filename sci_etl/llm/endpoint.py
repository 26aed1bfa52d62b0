"""Which server a model name means, and how to address it."""

import base64
import difflib
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

from sci_etl.errors import UsageError
from sci_etl.urls import secrets_in, user_info, without_credentials, without_user_info

from .errors import EndpointError
from .providers import OTHER, PROVIDERS, Provider, find_provider


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    url: str = field(repr=False)
    key: str = field(default="", repr=False)

    @cached_property
    def base_url(self) -> str:
        """The URL without credentials, as it is shown and keyed."""
        return without_credentials(self.url)

    @cached_property
    def is_local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return self.provider.local or ipaddress.ip_address(host).is_private
        except ValueError:
            return "." not in host or host.endswith((".local", ".internal"))

    def address(self, path: str) -> str:
        base, mark, query = without_user_info(self.url).partition("?")
        return f"{base}{path}{mark}{query}"

    def headers(self) -> dict[str, str]:
        variable = self.provider.key_variable
        if not (self.key.isascii() and self.key.isprintable()):
            raise EndpointError(f"{variable} holds a character that no key has. Copy the key again.")
        if self.key:
            return {"Authorization": f"Bearer {self.key}"}
        if login := user_info(self.url):
            return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        if not self.provider.local and variable != OTHER.key_variable:
            raise EndpointError(
                f"{self.provider.name} needs a key. Set {variable} in the environment, or in the file .env here."
            )
        return {}

    @cached_property
    def _secrets(self) -> list[str]:
        return [self.key, base64.b64encode(user_info(self.url).encode()).decode(), *secrets_in(self.url)]

    def scrub(self, text: str, shortest: int = 4) -> str:
        """Remove this endpoint's credentials from what a server said."""
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return text


def find_endpoint(model: str, base_url: str | None, env: Mapping[str, str], key: str | None = None) -> Endpoint:
    """Resolve `PROVIDER/NAME`, or any name at `base_url`."""
    if base_url:
        url = _checked(base_url)
        host = urlsplit(without_credentials(url)).netloc
        known = next((p for p in PROVIDERS.values() if not p.local and urlsplit(p.base_url).netloc == host), OTHER)
        provider, name = replace(known, key_variable=OTHER.key_variable), model
    else:
        prefix, _, name = model.partition("/")
        found = find_provider(prefix)
        if found is None or not name:
            raise _unknown_model(model, prefix)
        provider, url = found, _provider_url(found, env)
    return Endpoint(provider, name, url, (key or env.get(provider.key_variable, "")).strip())


def _provider_url(provider: Provider, env: Mapping[str, str]) -> str:
    default = urlsplit(provider.base_url)
    given = env.get(provider.url_variable, "").strip()
    if not given:
        if not default.netloc:
            raise UsageError(
                f"Set {provider.url_variable} to your resource's URL, such as https://NAME.openai.azure.com"
            )
        return provider.base_url
    if "://" not in given:
        port = f":{default.port}" if default.port and ":" not in given else ""
        given = f"{default.scheme or 'https'}://{given}{port}"
    url = _checked(given)
    return url if url.endswith("/v1") else url + default.path


def _checked(url: str) -> str:
    base, mark, query = url.strip().partition("?")
    url = base.rstrip("/").removesuffix("/chat/completions") + mark + query
    try:
        parts = urlsplit(without_credentials(url))
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in without_user_info(url):
        raise UsageError(f"{without_credentials(url)} is not a base URL. Write it like http://localhost:8000/v1")
    return url


def _unknown_model(model: str, prefix: str) -> UsageError:
    nearest = difflib.get_close_matches(prefix.lower(), [*PROVIDERS, "embedded"], n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest and nearest[0] != model else ""
    return UsageError(
        f"The model {without_credentials(model)} is not of the form PROVIDER/NAME.{hint} The providers are "
        f"{', '.join(PROVIDERS)}. For any other server add --base-url; `embedded` and a .gguf file need neither."
    )
