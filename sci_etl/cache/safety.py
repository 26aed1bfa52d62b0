"""What may be stored."""

from sci_etl.llm.chat import writable
from sci_etl.llm.client import Answer, Request

from .sensitive import find_sensitive

LONGEST_RECORDED_TEXT = 4000


def why_unsafe(request: Request, answer: Answer) -> str:
    """Say why an answer must not be reused, or return ""."""
    if answer.tool_calls:
        return "it asks for a tool call"
    changed_by = answer.changed_by
    if changed_by is None:
        changed_by = [tool.name for tool in request.tools if not tool.changes_nothing]
    if changed_by:
        return f"the tool {changed_by[0]} is not declared changes_nothing"
    found = find_sensitive(answer.text)
    return found and f"it holds {found}"


def recordable(text: str) -> str:
    """Return text as it may stand in the record of a rejection."""
    if found := find_sensitive(text):
        return f"(not recorded: it holds {found})"
    if len(text) > LONGEST_RECORDED_TEXT:
        text = f"{text[:LONGEST_RECORDED_TEXT]}... ({len(text):,} characters in all)"
    return writable(text)
