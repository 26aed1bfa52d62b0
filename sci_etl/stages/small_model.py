"""How the stages put their questions to the embedded model. docs/quality.md has the measurements behind them."""

from collections.abc import Sequence

CHUNK_CHARS: int = 2000
THRESHOLD: float = 0.01
"""A paper is excluded when the probability of yes is under this."""
ROWS_RULE = (
    "List only what the task asks for, and fill every field that the text gives. Keep names short, and spell "
    'them as the text does. Answer in JSON: {"entities":[...]}'
)


def screening_system(criteria: str) -> str:
    """The threshold is what puts recall first. Softer words here only raise the scores of irrelevant papers."""
    return (
        "You are screening papers for a systematic review. The user gives you one paper. Judge it against the "
        f"criteria below, and answer No if it fails any of them.\n\n<criteria>\n{criteria}\n</criteria>"
    )


def screening_prompt(paper_text: str) -> str:
    """Asked about the paper as a whole, the model also says yes to any that discusses work of the right kind."""
    question = "Does the work that this paper itself reports meet every one of the criteria?"
    return f"{paper_text}\n\n{question} Answer Yes or No."


def lists_rule(shape: str) -> str:
    return (
        "Find them all, from the first sentence to the last. Give each as a short name, spelled as in the text, "
        f"without the words that describe it. An abbreviation is a name of its own. Answer in JSON: {shape}"
    )


def extraction_system(instructions: str, fields: str, rule: str, examples: Sequence[tuple[str, str]]) -> str:
    parts = [
        instructions,
        fields and f"Fields:\n{fields}",
        rule,
        *(f"Example text:\n{text}\nAnswer:\n{answer}" for text, answer in examples),
    ]
    return "\n\n".join(filter(None, parts))
