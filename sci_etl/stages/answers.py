"""From a model's text to a verdict or a list of entities. A reason for rejection never quotes the answer."""

import json
import re
from collections.abc import Sequence
from typing import Any

import orjson

from sci_etl.llm.errors import RejectedError

from .fields import read_truth
from .patterns import Pattern

_JSON_START = Pattern(r"""\{\s*["'}]|\[\s*\{""")
_THOUGHTS = Pattern(
    r"\s*<(think|thinking|reasoning)>.*?</\1>|.*</think>(?=[ \t]*[\r\n{`])", re.IGNORECASE | re.DOTALL
)  # Some servers drop the opening tag.
_THOUGHT_START = Pattern(r"\s*<(?:think|thinking|reasoning)>", re.IGNORECASE)
# The group takes the escapes to keep. What is left is NUL or half of a surrogate pair.
_UNWRITABLE = Pattern(
    r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w|\\u0000|[\0\ud800-\udfff]", re.IGNORECASE | re.ASCII
)


def read_verdict(text: str) -> tuple[bool, str]:
    """Return the verdict and its reason."""
    holders = _holders(text, "relevant")
    verdicts = {read_truth(holder["relevant"]) for holder in holders} or {read_truth(_without_thoughts(text))}
    if len(verdicts) > 1:
        raise RejectedError("the answer holds verdicts that disagree")
    if (verdict := verdicts.pop()) is None:
        raise RejectedError('the answer has no clear verdict: it needs a JSON object with "relevant": true or false')
    reason = holders[-1].get("reason") if holders else None
    return verdict, (isinstance(reason, str) and reason.strip()) or "The model gave no reason."


def read_probability(text: str) -> float:
    values = [holder["probability"] for holder in _holders(text, "probability")]
    if len(values) != 1 or type(values[0]) not in (int, float) or not 0 <= values[0] <= 1:
        raise RejectedError("the answer has no probability between 0 and 1")
    return float(values[0])


def read_entities(text: str) -> list[dict[str, Any]]:
    lists = [holder["entities"] for holder in _holders(text, "entities")] or _bare_lists(text)
    if not lists or not isinstance(lists[0], list):
        raise RejectedError('the answer has no entity list: it needs a JSON object with "entities": [...]')
    if any(other != lists[0] for other in lists[1:]):
        raise RejectedError("the answer holds entity lists that disagree")
    if not all(isinstance(entity, dict) for entity in lists[0]):
        raise RejectedError("the entity list holds something other than JSON objects")
    try:
        orjson.dumps(lists[0])
    except orjson.JSONEncodeError:
        raise RejectedError("the entities are nested too deeply") from None
    return lists[0]


def read_lists(text: str, keys: Sequence[str]) -> dict[str, list[str]]:
    """Return the answer's one object, which has a list of texts under each of `keys`."""
    values = _json_values(text)
    lists = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
    if not lists.keys() >= set(keys) or not all(
        isinstance(items, list) and all(isinstance(item, str) for item in items) for items in lists.values()
    ):
        raise RejectedError(f"the answer needs one JSON object with a list of texts under each of {', '.join(keys)}")
    return lists


def _holders(text: str, key: str) -> list[dict[str, Any]]:
    """Return the answer's outermost JSON objects that have `key`."""
    if text.count(f'"{key}"') == 1 and "\\u0000" not in text:
        try:
            whole = orjson.loads(text)
        except orjson.JSONDecodeError:
            whole = None
        if isinstance(whole, dict) and key in whole:
            return [whole]
    values = [item for value in _json_values(text) for item in (value if isinstance(value, list) else [value])]
    objects = [_object([(k.lower(), v) for k, v in value.items()]) for value in values if isinstance(value, dict)]
    return [each for each in objects if key in each]


def _bare_lists(text: str) -> list[Any]:
    if re.fullmatch(r"(?:```\w*\s*)?\[\s*\]\s*(?:```)?", _without_thoughts(text).strip()):
        return [[]]
    return [value for value in _json_values(text) if isinstance(value, list)]


def _without_thoughts(text: str) -> str:
    if thoughts := _THOUGHTS.match(text):
        text = text[thoughts.end() :]
    if _THOUGHT_START.match(text):
        raise RejectedError("the answer stops in the middle of its reasoning")
    return text


def _json_values(text: str) -> list[Any]:
    """Nothing is saved from broken JSON: the first half of a list would pass for all of it."""
    text = _UNWRITABLE.sub(lambda found: found[1] or "", _without_thoughts(text))
    if not text.strip():
        raise RejectedError("the answer is empty")
    decoder = json.JSONDecoder(strict=False, parse_constant=str, parse_int=_integer, object_pairs_hook=_object)
    values = []
    position = 0
    while start := _JSON_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            raise RejectedError("the answer is not valid JSON, or is cut off") from None
        values.append(value)
    return values


def _integer(digits: str) -> float:
    return int(digits) if len(digits) < 19 else float(digits)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs) and any(result[key] != value for key, value in pairs):
        raise RejectedError("the answer gives one key two different values")
    return result
