"""Prompt files: Markdown with optional YAML front matter."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

from sci_etl.decoding import decode
from sci_etl.errors import UsageError
from sci_etl.settings_file import parse_settings

from .chunks import MIN_CHUNK_CHARS
from .fields import RESERVED, Field
from .wording import describe_fields, example_entity

MAX_PROMPT_BYTES = 1_000_000
MAX_VOTES = 25

_SCREENING_ONLY = ("threshold", "votes")
_EXTRACTION_ONLY = ("fields", "rows")


class Example(BaseModel):
    """A text with its right answer: `entities` for extraction, `relevant` and `reason` for a screen."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    text: str
    entities: list[dict[str, object]] = []
    relevant: bool | None = None
    reason: str = ""


def _as_setting(given: Any) -> Any:
    return re.sub("[- ]", "_", given.lower()) if isinstance(given, str) else given


class _FrontMatter(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    fields: dict[str, Field] = {}
    rows: Annotated[Literal["many", "one_per_paper"], BeforeValidator(_as_setting)] = "many"
    examples: list[Example] = []
    model: str | None = None
    temperature: float | None = pydantic.Field(default=None, ge=0, le=2)
    cache: bool = True
    threshold: float | None = pydantic.Field(default=None, ge=0, le=1)
    votes: int = pydantic.Field(default=1, ge=1, le=MAX_VOTES)
    chunk_chars: int | None = pydantic.Field(default=None, ge=MIN_CHUNK_CHARS)

    @field_validator("fields")
    @classmethod
    def _check_names(cls, fields: dict[str, Field]) -> dict[str, Field]:
        seen: set[str] = set()
        for name in fields:
            if not name.strip():
                raise ValueError("a field has no name. Give it one")
            if name.lower() in RESERVED:
                raise ValueError(f"sci-etl uses the name `{name}` itself. Rename the field, say to `{name}_value`")
            if name.lower() in seen:
                raise ValueError(f"`{name}` is there twice, in different letter case. Rename one")
            seen.add(name.lower())
        return fields

    @field_validator("examples")
    @classmethod
    def _check_examples(cls, examples: list[Example], info: ValidationInfo) -> list[Example]:
        if "fields" in info.data:
            for number, example in enumerate(examples, 1):
                try:
                    for entity in example.entities:
                        example_entity(entity, info.data["fields"], info.data.get("rows") == "one_per_paper")
                except ValueError as error:
                    raise ValueError(f"in example {number}, {error}. Change the example or the field") from None
        return examples

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        if re.search(r"://|\\|^[/.~]|^[a-z]:/|/\.\.|\.gguf\s*$", model, re.IGNORECASE):
            raise ValueError(
                "a prompt file, which people share, can't name a URL or a file. Give that with --base-url or --model"
            )
        return model


class Prompt(_FrontMatter):
    """One prompt file. Make it with `Prompt.parse`."""

    instructions: str
    source: str

    @classmethod
    def parse(cls, text: str, name: str = "prompt") -> Self:
        """Read the text of a prompt file. `name` stands for the file in errors."""
        clean = unicodedata.normalize("NFC", re.sub("[\0\ufeff\ud800-\udfff]", "", text)).replace("\xa0", " ")
        lines = [line.rstrip() for line in clean.splitlines()]
        settings, body = _front_matter(lines, name)
        instructions = "\n".join(body).strip()
        if not instructions and not settings.get("fields"):
            raise UsageError(f"{name} has no instructions. Write them in plain words, below any front matter.")
        return cls.model_construct(**settings, instructions=instructions, source=text)

    def fingerprint(self) -> dict[str, str]:
        """Short digests of the parts that change a request, so that a run can say which one was edited."""
        parts = {
            "prompt": [self.instructions, [dict(example) for example in self.examples]],
            "fields": describe_fields(self.fields, self.rows == "one_per_paper"),
            "settings": [self.model, self.temperature, self.votes, self.rows, self.chunk_chars],
        }
        return {
            name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:12]
            for name, part in parts.items()
        }


def _front_matter(lines: list[str], name: str) -> tuple[dict[str, Any], list[str]]:
    """Return the settings that the file gives, and the lines after them."""
    filled = [number for number, line in enumerate(lines) if line]
    rules = [number for number in filled if re.fullmatch(r"-{3,}|—-?", lines[number])]
    if filled and (not rules or rules[0] != filled[0]):
        for number in filled:
            key = re.match(r"(\w+):", lines[number])
            if key and key[1] in _FrontMatter.model_fields and (number == filled[0] or number - 1 in rules):
                raise UsageError(
                    f"{name}, line {number + 1}: `{key[1]}:` looks like a setting. "
                    "Settings go at the very top of the file, between two lines of `---`."
                )
        return {}, lines
    if not rules:
        return {}, lines
    if len(rules) == 1:
        raise UsageError(f"{name}, line {rules[0] + 1}: the front matter never ends. Put a line of `---` after it.")
    matter = parse_settings("\n".join(lines[rules[0] + 1 : rules[1]]), _FrontMatter, name, first_line=rules[0] + 2)
    return {key: getattr(matter, key) for key in matter.model_fields_set}, lines[rules[1] + 1 :]


@dataclass(frozen=True, slots=True)
class Prompts:
    relevance: Prompt
    eligibility: Prompt | None = None
    extraction: Prompt | None = None


def load_prompts(folder: Path) -> Prompts:
    """Read `relevance.md` and, where they exist, `eligibility.md` and `extraction.md`."""
    advice = "Run `sci-etl init` to write one, or name another folder with --prompts."
    if not folder.is_dir():
        raise UsageError(f"There is no prompts folder at {folder}. {advice}")
    try:
        files = sorted(folder.iterdir())
        relevance, eligibility, extraction = (
            _load(files, stage) for stage in ("relevance", "eligibility", "extraction")
        )
    except OSError as error:
        raise UsageError(
            f"Can't read {error.filename}: {error.strerror}. Check the file and its permissions."
        ) from None
    if relevance is None:
        raise UsageError(f"{folder} has no relevance.md, the file with the inclusion criteria. {advice}")
    return Prompts(relevance, eligibility, extraction)


def _load(files: list[Path], stage: str) -> Prompt | None:
    path = next((file for file in reversed(files) if file.name.lower() == f"{stage}.md"), None)
    if path is None:
        _refuse_misnamed(files, stage)
        return None
    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise UsageError(f"{path} is over {MAX_PROMPT_BYTES:,} bytes, and would be sent with every paper. Shorten it.")
    data = path.read_bytes()
    if data.startswith((b"{\\rtf", b"PK\x03\x04")):
        raise UsageError(f"{path} is a word processor's file. Save it as plain text.")
    prompt = Prompt.parse(decode(data), str(path))
    _refuse_misplaced(prompt, stage, path)
    return prompt


def _refuse_misnamed(files: list[Path], stage: str) -> None:
    """A stage must not be skipped because an editor added `.txt`, or a letter slipped."""
    for file in files:
        name = re.fullmatch(r"([a-z]+)(?:\.md|\.txt|\.markdown)*", file.name.lower())
        if name and name[1][:2] == stage[:2]:
            from difflib import SequenceMatcher

            if SequenceMatcher(None, name[1], stage).ratio() > 0.8:
                raise UsageError(f"{file} is not a name that sci-etl reads. Rename it to {stage}.md, or move it away.")


def _refuse_misplaced(prompt: Prompt, stage: str, path: Path) -> None:
    extracts = stage == "extraction"
    for key in _SCREENING_ONLY if extracts else _EXTRACTION_ONLY:
        if key in prompt.model_fields_set:
            home = "relevance.md or eligibility.md" if extracts else "extraction.md"
            raise UsageError(f"{path}: `{key}` has no effect in this file. Move it to {home}.")
    for number, example in enumerate(prompt.examples, 1):
        if (example.relevant is None) != extracts or (example.entities and not extracts):
            wanted = "`entities`" if extracts else "`relevant: true` or `relevant: false`"
            raise UsageError(f"{path}: example {number} does not suit this file. Give it `text` and {wanted}.")
