"""Finds personal data and secrets in an answer, so that the cache can withhold it.

Papers are full of identifiers and long numbers, so each kind needs a mark of its own: a prefix, a checksum, or a word
that says what it is. Nearly every answer is clean, so substring searches decide which patterns are worth compiling
and running. Every repeat in a pattern is bounded or can start only once, which keeps the time linear.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

_ESCAPE = r'\\+(?:u([0-9a-fA-F]{4})|([bfnrt])|(["/]))?'
_WORD_BYTES = (string.ascii_letters + string.digits + "_-+/.").encode()
_MASK_WORDS = bytes.maketrans(_WORD_BYTES, b"w" * len(_WORD_BYTES))
_MASK_DIGITS = bytes.maketrans(b"123456789", b"000000000")

_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY"
_URL_PASSWORD = r"""://[^\s/:@"]{0,200}:[^\s/@"]{1,200}@[\w\[]"""
_PASSWORD = r"""(?i)passw(?:or)?d(?:["']? ?[:=]| is) ?["']?(?=[^\s"']{0,60}[a-z])(?=[^\s"']{0,60}\d)[^\s"',]{6}"""
_QUERY_PASSWORD = r"""(?i)[?&;]passw(?:or)?d=[^\s&"]"""

# Core@shell names are told from addresses by their capitals, and by an ending that no domain has.
_EMAIL = r"""(?x)
    @(?<=[\w}+-]@)
    (?: (?:(?:[^\W_A-Z]|-){1,63}\.){1,8} (?!png|jpg)[a-z]{2,12}
      | (?:[\w-]{1,63}\.){1,8} (?i:com|org|net|edu|gov|mil|info|(?:ac|co)\.[a-z]{2})
      | (?=[\w.-]{0,60}[a-z]{3}) (?:[\w-]{1,63}\.){1,8} [a-z]{2}
    )(?!\w)
"""
_RANDOM = r"(?:(?=[A-Za-z]{0,15}\d)[A-Za-z0-9]{16}|[A-Za-z0-9]{24})"
_PREFIXED_KEY = rf"""(?x)
    [^A-Za-z0-9]
    (?: (?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|hf_|gsk_|xai-|pplx-|npm_|whsec_) [\w-]{{0,120}}? {_RANDOM}
      | (?:glpat-|xox[abeprs]-|pypi-AgE|ya29\.) [\w-]{{16}}
      | AIza[\w-]{{30}}
      | A[KS]IA (?=[A-Z]{{0,15}}[0-9BJOUXZ]) [A-Z0-9]{{16}} \b  # With a sign that no peptide has.
    )
"""
_NAMED_KEY = r"""(?xi)
    (?:(?:api|access|secret|subscription)[ _-]?key|client[ _-]?secret) (?:["']?\ ?[:=]|\ is)? \ ?["']?
    (?=[\w+/-]{0,60}\d) (?=[\w+/-]{0,60}[a-z]) [\w+/-]{16}
"""
_TOKEN = rf"""(?x)
    (?<![\w-]) eyJ[\w-]{{8,}}+ \. [\w-]{{8,}}+ \.
  | (?i:bearer\ |(?:token|secret)(?:["']?\ ?[:=]|\ is)\ ?["']?) [\w.+/-]{{0,40}}? {_RANDOM}
"""


def find_sensitive(text: str) -> str:
    """The kind of personal data or secret in `text`, such as "an email address", or "" if there is none.

    The text may be JSON or prose. The value itself is never returned, so the result is safe to log.
    """
    return next(_kinds(re.sub(_ESCAPE, _unescape, text) if "\\" in text else text), "")


def _kinds(text: str) -> Iterator[str]:
    plain = text.encode("ascii", "replace").lower()
    if "PRIVATE KEY" in text and re.search(_PRIVATE_KEY, text):
        yield "a private key"
    if "@" in text:
        if re.search(_URL_PASSWORD, text):
            yield "a password in a URL"
        if re.search(_EMAIL, text):
            yield "an email address"
    if b"passw" in plain:
        if re.search(_QUERY_PASSWORD, text):
            yield "a password in a URL"
        if re.search(_PASSWORD, text):
            yield "a password"
    if b"w" * 16 in plain.translate(_MASK_WORDS):
        if re.search(_PREFIXED_KEY, " " + text):
            yield "an API key"
        if (b"key" in plain or b"secret" in plain) and re.search(_NAMED_KEY, text):
            yield "an API key"
        if any(cue in plain for cue in (b"eyj", b"bearer", b"token", b"secret")) and re.search(_TOKEN, text):
            yield "an access token"
    # "?" stands for each character beyond ASCII, thin spaces and dashes among them.
    if b"000000" in plain.translate(_MASK_DIGITS, b" ()-./?"):
        from .personal_numbers import personal_numbers

        yield from personal_numbers(text)


def _unescape(match: re.Match[str]) -> str:
    code, control, mark = match.groups()
    return chr(int(code, 16)) if code else "\n" if control else mark or " "
