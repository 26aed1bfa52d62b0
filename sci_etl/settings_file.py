"""YAML as people type it, into a pydantic model, with errors that name the line, the cause and the fix.

No message repeats a value: it may be a URL with a password in it.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from .errors import UsageError

M = TypeVar("M", bound=BaseModel)
Keys = tuple[str | int, ...]

MAX_VALUES = 100_000
MAX_DEPTH = 32

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOTHING = ("", "~", "null", "Null", "NULL")
_GLUED = r"([\w-]+):(?!//)\S"
_JSON_SCALAR = r"true|false|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?"


class _MistakeError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(slots=True)
class _Node:
    value: "str | list[_Node] | tuple[tuple[_Node, _Node], ...]"
    line: int
    plain: bool = False
    size: int = 1
    """The number of values in it, with aliases written out."""


def parse_settings(text: str, model: type[M], source: str, *, first_line: int = 1) -> M:
    """Return the settings in `text`, which starts at `first_line` of the file `source`, or raise `UsageError`.

    Scalars reach the model as text, so `NO` and `1.10` stay as typed. Only under a type of `Any` do JSON's numbers
    and booleans get their types. The model's own keys may come in any letter case, and with `-` for `_`.
    """
    text = text.removeprefix("\ufeff").replace("\xa0", " ")
    lines: dict[Keys, int] = {}
    try:
        root = _compose(text)
        data = _convert(root, model, (), lines) if root and not _is_nothing(root) else {}
        return model.model_validate(data)
    except yaml.YAMLError as error:
        mistake = _explain_syntax(error, text)
    except ValidationError as error:
        mistake = _explain_value(error, lines)
    except _MistakeError as error:
        mistake = error
    raise UsageError(f"{source}, line {first_line + mistake.line}: {mistake}")


def _compose(text: str) -> _Node | None:
    events = yaml.parse(text, Loader=_LOADER)
    roots = [_node(next(events), events, {}, 0) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    roots = [root for root in roots if not _is_nothing(root)]
    if len(roots) > 1:
        raise _MistakeError(roots[1].line, "a second YAML document starts here. Remove the `---` above it.")
    return roots[0] if roots else None


def _node(event: Any, events: Iterator[Any], anchors: dict[str, _Node], depth: int) -> _Node:
    """Build one node from the parser's events. PyYAML's own composer has no limit on depth or on aliases."""
    line = event.start_mark.line
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise _MistakeError(line, "a value that starts with `*` is a YAML alias. Put it in quotes.")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        node = _Node(event.value, line, plain=not event.style)
    else:
        children: list[_Node] = []
        size = 1
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            if depth > MAX_DEPTH:
                raise _MistakeError(line, f"this is nested more than {MAX_DEPTH} deep. Check the brackets.")
            children.append(_node(child, events, anchors, depth + 1))
            size += children[-1].size
            if size > MAX_VALUES:
                raise _MistakeError(line, f"this holds over {MAX_VALUES:,} values, aliases included. Remove some.")
        is_list = isinstance(event, yaml.SequenceStartEvent)
        node = _Node(children if is_list else tuple(zip(children[::2], children[1::2], strict=True)), line, size=size)
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _is_nothing(node: _Node) -> bool:
    return node.plain and node.value in _NOTHING


def _alternatives(wanted: Any) -> list[Any]:
    if get_origin(wanted) is Annotated:
        return _alternatives(get_args(wanted)[0])
    if get_origin(wanted) in (Union, UnionType):
        return [kind for member in get_args(wanted) for kind in _alternatives(member)]
    return [wanted]


def _model_in(wanted: Any) -> type[BaseModel] | None:
    return next((kind for kind in _alternatives(wanted) if hasattr(kind, "model_fields")), None)


def _item_type(wanted: Any) -> Any:
    """The type of the items of a list or of the values of a dict."""
    for kind in _alternatives(wanted):
        if items := [item for item in get_args(kind) if item is not ...]:
            return items[-1]
    return Any if wanted is Any else object


def _convert(node: _Node, wanted: Any, keys: Keys, lines: dict[Keys, int]) -> Any:
    lines.setdefault(keys, node.line)
    if len(keys) > MAX_DEPTH:
        raise _MistakeError(node.line, f"aliases nest this more than {MAX_DEPTH} deep. Write the values out.")
    if isinstance(node.value, list):
        return [_convert(item, _item_type(wanted), (*keys, n), lines) for n, item in enumerate(node.value)]
    if isinstance(node.value, tuple):
        return _convert_mapping(node.value, wanted, keys, lines)
    if node.plain and (_model_in(wanted) or any(get_origin(kind) is dict for kind in _alternatives(wanted))):
        _refuse_glued(node.value, node.line)
    if node.plain and wanted is Any and re.fullmatch(_JSON_SCALAR, node.value):
        return json.loads(node.value)
    return node.value


def _convert_mapping(
    pairs: tuple[tuple[_Node, _Node], ...], wanted: Any, keys: Keys, lines: dict[Keys, int]
) -> dict[str, Any]:
    model = _model_in(wanted)
    known = {field.alias or name: field.annotation for name, field in model.model_fields.items()} if model else {}
    data: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key.value, str):
            raise _MistakeError(key.line, "a key must be a word. Put text that starts with `{` or `[` in quotes.")
        if key.plain and _is_nothing(value):
            _refuse_glued(key.value, key.line)
        name = re.sub("[- ]", "_", key.value.strip().lower()) if model else key.value
        if model and name not in known:
            raise _MistakeError(key.line, _unknown_key(key.value, model, keys, _is_nothing(value)))
        if (*keys, name) in lines:
            raise _MistakeError(key.line, f"`{_shown(name)}` is set a second time. Remove one of the two.")
        lines[*keys, name] = key.line
        if not _is_nothing(value):
            data[name] = _convert(value, known[name] if model else _item_type(wanted), (*keys, name), lines)
        elif not model:
            data[name] = None
    return data


def _refuse_glued(text: str, line: int) -> None:
    if glued := re.match(_GLUED, text):
        raise _MistakeError(line, _needs_space(glued[1]))


def _needs_space(key: str) -> str:
    return f"there is no space after `{key}:`. Write `{key}: value`."


def _shown(key: str) -> str:
    """A key up to the first sign that a value was typed into it."""
    return re.split(r"[^\w .()%-]", key)[0][:60]


def _unknown_key(key: str, model: type[BaseModel], keys: Keys, is_bare: bool) -> str:
    from difflib import get_close_matches

    known = [field.alias or name for name, field in model.model_fields.items()]
    cause = f"unknown key `{_shown(key)}`" + (f" under `{_dotted(keys)}`." if keys else ".")
    for name, field in model.model_fields.items():
        if (inner := _model_in(field.annotation)) and key.lower() in inner.model_fields:
            return f"{cause} It belongs under `{name}:`, indented."
    if nearest := get_close_matches(key.lower(), known, n=1, cutoff=0.55):
        return f"{cause} Did you mean `{nearest[0]}`?"
    hint = " Inside `{...}`, put text that has a comma in quotes." if is_bare and keys else ""
    return f"{cause} The keys here are {', '.join(known)}.{hint}"


def _dotted(keys: Keys) -> str:
    return ".".join(str(key + 1) if isinstance(key, int) else _shown(key) for key in keys)


def _explain_syntax(error: yaml.YAMLError, text: str) -> _MistakeError:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        stray = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, stray.start()) if stray else 0
        return _MistakeError(line, "there is a control character. Remove it, and save the file as plain text.")
    lines = text.splitlines()
    last = min(error.problem_mark.line, len(lines) - 1)
    for number, content in enumerate(lines[: last + 1]):
        if re.match(r" *\t\s*[^\s#]", content):
            return _MistakeError(number, "this line is indented with a tab. YAML takes only spaces: use two a level.")
        if glued := re.match(rf"\s*{_GLUED}", content):
            return _MistakeError(number, _needs_space(glued[1]))
    if error.context_mark and re.search("flow|quoted|simple key", error.context or ""):
        last = min(error.context_mark.line, last)
    return _MistakeError(
        last,
        f"this is not valid YAML ({error.problem}). Write `key: value`, check the indentation and brackets, "
        "and put quotes around a value that holds `: ` or starts with a symbol such as `%`.",
    )


def _explain_value(error: ValidationError, lines: dict[Keys, int]) -> _MistakeError:
    first = error.errors(include_input=False)[0]
    keys: Keys = ()
    for key in first["loc"]:  # It also holds the names of a union's members, which are not in the file.
        if (*keys, key) in lines:
            keys = (*keys, key)
    if first["type"] == "missing":
        problem = f"`{first['loc'][-1]}` is missing. Add it"
    elif first["type"] in ("model_type", "dict_type"):
        problem = "expected `key: value` lines" + (", indented under it" if keys else "")
    elif first["type"] == "string_type":
        problem = "expected text. If it holds `: ` or starts with a bracket, put it in quotes"
    else:
        problem = re.sub(r"^Value error, |, unable to \w+ \w+.*", "", first["msg"]).replace("Input should", "it must")
    return _MistakeError(lines.get(keys, 0), (f"`{_dotted(keys)}`: " if keys else "") + problem.rstrip(".") + ".")
