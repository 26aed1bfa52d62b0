"""Which entries are versions of one study. A false merge loses a study, so doubt keeps two entries apart."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

from .entry import Entry, Study
from .paper import Paper
from .stored import OPENING_CHARS

SAME_TEXT, SAME_DOI, SAME_TITLE = "the same text", "the same DOI", "the same title and year"

_DEPTHS = {"title": 0, "abstract": 1, "full_text": 2}
_TAG = re.compile(r"</?(?:i|b|em|strong|su[bp]|inf|scp?|italic|bold)>", re.I)
_WORD = re.compile(r"[^\W_]+")
_DECIMAL_POINT = re.compile(r"[.·](?<=\d.)(?=\d)")
_ACCENT = re.compile("[\u0300-\u036f]")
_PUNCTUATION = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_SERIAL = re.compile(r"\d+|[ivx]{1,4}|one|two|three|four|[a-d]")
_PART = re.compile(r"\b(?:part|paper|study|volume|chapter) (\w+)|\b([ivx]{1,4}|\d\d?)$")
_NOTICE = re.compile(r"(?:author |publisher )?(?:correction|erratum|corrigendum|retraction|reply|comment on)\b")
# A title of only such words is given to many papers a year.
_GENERIC = frozenset(
    """a about abstract abstracts acknowledgement acknowledgment an and annual article articles author authors
    available board book brief by call chief colleagues comment commentary comments conference contents correction
    correspondence cover dear edition editor editorial editors erratum et al for foreword from front guest highlights in
    index information introduction issue journal letter letters list matter meeting message month news no note notes
    of on oral our papers poster preface presentations president proceedings reply report research respond response
    review reviewers reviews s section session special table thank the this title to untitled volume welcome you
    """.split()  # noqa: SIM905
)
# More studies than this under one DOI make it the DOI of a book of abstracts.
_MOST_UNDER_ONE_DOI = 4
_BOOK_OF_ABSTRACTS = re.compile(r"suppl|abstract|meeting|congress|[._-]s\d\b")
_WORDS_OF_AN_ABSTRACT = 40
_SAMPLES, _SAMPLE_CHARS = 50, 24


def title_key(title: str) -> str:
    """Return a title without its letter case, accents, markup, spaces and punctuation, for matching."""
    return "".join(_words(title))


def _words(text: str) -> list[str]:
    if "<" in text or "&" in text:
        from html import unescape

        text = _TAG.sub("", unescape(text)).replace("&", " and ")
    if text.isascii():
        return text.lower().encode().translate(_PUNCTUATION).decode().split()
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold())


def telling_key(title: str) -> str:
    """Return the key of a title, or "" if it is too short or too common to tell one paper from another."""
    # "CD4+" is not "CD4-", and 1.5 is not 15.
    words = _words(_DECIMAL_POINT.sub(" point ", title).replace("+", " plus "))
    key = "".join(words)
    is_unspaced_script = not key.isascii() and "\u2e80" <= max(key) < "\ud7b0"
    if is_unspaced_script and len(key) >= 10:
        return key
    return key if len(words) >= 4 and len(key) >= 20 and not _is_generic(words) else ""


def _short_key(title: str) -> str:
    return "" if _is_generic(words := _words(title)) else "".join(words)


def _is_generic(words: list[str]) -> bool:
    telling = (word for word in words if word not in _GENERIC and not word.isdigit())
    return not (next(telling, "") and next(telling, ""))


def has_only_copies(entry: Entry) -> bool:
    """Tell whether this is a full text that nothing but its text can match, so that no fuller version can come."""
    if entry.is_record or entry.read != "full_text":
        return False
    return entry.is_supplement or not (entry.doi or (entry.year and telling_key(entry.title)))


def precedence(entry: Entry) -> tuple[bool, bool, int, int, int, str, int, int]:
    """The order in which to admit entries. It goes by content, and DOIs come first to keep their studies apart."""
    return (not entry.doi, *_as_lead(entry), entry.doi, entry.year or 0, entry.order)


def _as_lead(entry: Entry) -> tuple[bool, int, int, int]:
    return not entry.is_record, -_DEPTHS[entry.read], -entry.chars, entry.fingerprint


def _as_kept(entry: Entry) -> tuple[int, int, int]:
    return -_DEPTHS[entry.read], -entry.chars, entry.order


class Studies:
    """Entries, grouped as they are admitted. `load` gives the text for a match that is in doubt."""

    def __init__(self, load: Callable[[Entry], Paper]) -> None:
        self._load = load
        self._by_text: dict[int, Study] = {}
        # Hashes stand for titles, which would take ten times the memory.
        self._by_title: dict[int, Study] = {}
        self._by_doi: dict[str, tuple[Study, ...]] = {}
        self._under_doi: dict[int, Study] = {}

    def admit(self, entry: Entry, *, may_lead: bool = False) -> Study | None:
        """Add an entry to its study, and return the study if it is a new one."""
        title_counts = not entry.is_supplement and (entry.year or entry.doi or entry.read == "title")
        key = telling_key(entry.title) if title_counts else ""
        # A record's short title counts if its abstract agrees.
        any_key = key or (_short_key(entry.title) if entry.is_record and entry.read == "abstract" else "")
        dated = hash((entry.year, any_key)) if any_key and entry.year else 0
        # A bare "Editorial" is the same text as any other, and a bare title may return every year.
        by_text = entry.read != "title" or bool(key and not entry.year)
        for study, why in self._matches(entry, key, dated, by_text):
            if (not entry.doi or study.doi in ("", entry.doi)) and not self._texts_differ(study.kept, entry):
                _join(study, entry, why, may_lead)
                break
        else:
            study = Study(entry, entry)
        if by_text:
            self._by_text.setdefault(entry.fingerprint, study)
        if dated:
            self._by_title.setdefault(dated, study)
        if entry.doi:
            self._file_under_doi(study, entry, key)
        return None if study.duplicates else study

    def _matches(self, entry: Entry, key: str, dated: int, by_text: bool) -> Iterator[tuple[Study, str]]:
        if entry.doi:
            if study := self._under_doi.get(_doi_and_title(entry, key)):
                yield study, SAME_DOI
            sharing = () if entry.is_supplement else self._by_doi.get(entry.doi, ())
            if len(sharing) <= _MOST_UNDER_ONE_DOI:
                yield from ((study, SAME_DOI) for study in sharing if self._alike(study.lead, entry))
        if by_text and (study := self._by_text.get(entry.fingerprint)):
            yield study, SAME_TEXT
        if (study := self._by_title.get(dated)) and (key or _overlap(*map(self._opening, (study.lead, entry)))):
            yield study, SAME_TITLE

    def _file_under_doi(self, study: Study, entry: Entry, key: str) -> None:
        if entry.is_supplement or key:
            self._under_doi.setdefault(_doi_and_title(entry, key), study)
        if not study.doi and not entry.is_supplement:
            self._by_doi[entry.doi] = (*self._by_doi.get(entry.doi, ())[:_MOST_UNDER_ONE_DOI], study)
        study.doi = entry.doi

    def _texts_differ(self, one: Entry, other: Entry) -> bool:
        """Tell full texts with hardly a phrase in common, such as a paper and a supplement that does not say so."""
        if one.fingerprint == other.fingerprint or not one.read == other.read == "full_text":
            return False
        shorter, longer = sorted((self._load(entry).text.replace("\n", " ") for entry in (one, other)), key=len)
        if len(shorter) < _SAMPLES * _SAMPLE_CHARS:
            return False
        step = len(shorter) // _SAMPLES
        found = sum(shorter[start : start + _SAMPLE_CHARS] in longer for start in range(0, step * _SAMPLES, step))
        return found < _SAMPLES // 5

    def _alike(self, one: Entry, other: Entry) -> bool:
        """Tell two versions of a paper from two papers that were given one DOI, as a meeting's abstracts are."""
        first, second = _words(one.title), _words(other.title)
        if one.fingerprint == other.fingerprint:
            return True
        if _are_counterparts(" ".join(first), " ".join(second)):
            return False
        shorter, longer = sorted(("".join(first), "".join(second)), key=len)
        is_translated = one.title.startswith("[") != other.title.startswith("[")
        if shorter in longer or is_translated or min(len(first), len(second)) < 3:
            return True
        if len(set(first) & set(second)) >= 0.85 * len(set(first) | set(second)):
            return True
        if _are_spellings(one.title, other.title):
            return True
        # A title can be translated, misspelt, or taken from the wrong line of a PDF.
        texts = self._opening(one), self._opening(other)
        # Without two real abstracts that differ, nothing speaks against the DOI.
        if (one.is_record or other.is_record) and min(map(len, texts)) < _WORDS_OF_AN_ABSTRACT:
            return not _BOOK_OF_ABSTRACTS.search(one.doi or other.doi)
        return "".join(first) in "".join(texts[1]) or "".join(second) in "".join(texts[0]) or _overlap(*texts)

    def _opening(self, entry: Entry) -> list[str]:
        paper = self._load(entry)
        return _words(paper.abstract or paper.text[:OPENING_CHARS])


def _overlap(one: list[str], other: list[str]) -> bool:
    """Tell whether most pairs of words in the shorter text are in the longer too."""
    fewer, more = sorted((set(pairwise(words)) for words in (one, other)), key=len)
    return len(fewer) >= 5 and len(fewer & more) >= 0.6 * len(fewer)


def _are_spellings(one: str, other: str) -> bool:
    """Tell whether two titles differ only by a few letters, or by their subtitles."""
    from difflib import SequenceMatcher

    main, other_main = (telling_key(title.partition(": ")[0]) for title in (one, other))
    return (
        bool(main and main == other_main)
        or SequenceMatcher(None, one[:500].lower(), other[:500].lower()).ratio() > 0.93
    )


def _doi_and_title(entry: Entry, key: str) -> int:
    return hash((entry.doi, entry.fingerprint if entry.is_supplement else key))


def _are_counterparts(one: str, other: str) -> bool:
    """Tell whether two titles name different parts of a series, or a paper and a notice about it."""
    if one and other and bool(_NOTICE.match(one)) != bool(_NOTICE.match(other)):
        return True
    first, second = ({*filter(_SERIAL.fullmatch, map("".join, _PART.findall(title)))} for title in (one, other))
    return bool(first and second and first != second)


def _join(study: Study, entry: Entry, why: str, may_lead: bool) -> None:
    entry.why = why
    if may_lead and not study.final and _as_lead(entry) < _as_lead(study.lead):
        study.lead = entry
    if study.final or _as_kept(study.kept) < _as_kept(entry):
        study.duplicates.append(entry)
        entry.why = _shared(entry, study.kept) or why
        return
    study.duplicates.append(study.kept)
    study.kept, entry.why = entry, ""
    for duplicate in study.duplicates:
        duplicate.why = _shared(duplicate, entry) or duplicate.why or why


def _shared(one: Entry, other: Entry) -> str:
    if one.doi and one.doi == other.doi:
        return SAME_DOI
    if one.fingerprint == other.fingerprint:
        return SAME_TEXT
    return SAME_TITLE if one.year == other.year and title_key(one.title) == title_key(other.title) else ""
