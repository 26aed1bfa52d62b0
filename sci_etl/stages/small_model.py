"""How the stages put their questions to the embedded model. docs/quality.md has the measurements behind them."""

from collections.abc import Sequence

CHUNK_CHARS: int = 2000
THRESHOLD: float = 0.01
"""A paper is excluded when the probability of yes is under this."""
CITES: bool = False
"""Whether lines are numbered and rows cite them. Code finds the line more surely, and for no output tokens."""


def screening_system(criteria: str) -> str:
    return f"You screen papers for a literature review.\n\nCriteria:\n{criteria}"


def screening_prompt(paper_text: str) -> str:
    return f"{paper_text}\n\nDoes this paper meet the criteria? Answer Yes or No."


def extraction_system(instructions: str, fields: str, examples: Sequence[tuple[str, str]]) -> str:
    parts = [
        instructions,
        fields and f"Fields:\n{fields}",
        *(f"Example text:\n{text}\nAnswer:\n{answer}" for text, answer in examples),
        "Now do this for the user's text alone. List only what clearly fits the task. "
        "Copy each value as it is printed, with no words around it. "
        'Answer in JSON, with {"entities":[]} if nothing fits.',
    ]
    return "\n\n".join(filter(None, parts))
