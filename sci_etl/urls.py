"""URLs as they may be shown and stored."""

import re
from urllib.parse import unquote

_START = r"(?:(?<=://)|^(?!.*://))"
# The second form is a password with a bare / ? or #: not a valid URL, but no less secret.
_USER_INFO = re.compile(rf"{_START}(?:[^/?#]*@|[^/?#:\[]*:(?!\d+(?:[/?#]|$)).*@)", re.S)
_SECRET_PARAMETER = re.compile(r"(?<=[?&])[^=&]*(?:key|token|sig|secret|pass|auth|code)[^=&]*=([^&]*)&?", re.I)


def without_credentials(url: str) -> str:
    return _SECRET_PARAMETER.sub("", without_user_info(url)).rstrip("?&")


def user_info(url: str) -> str:
    """Return the `user:password` of a URL, or ""."""
    match = _USER_INFO.search(url)
    return unquote(match[0][:-1]) if match else ""


def without_user_info(url: str) -> str:
    return _USER_INFO.sub("", url, count=1)


def secrets_in(url: str) -> list[str]:
    return [user_info(url).rpartition(":")[2], *_SECRET_PARAMETER.findall(url)]
