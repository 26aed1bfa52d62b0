"""Numbers as people read them."""

from collections.abc import Mapping, Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(amount: float) -> str:
    if amount >= 0.1:
        return f"${amount:,.2f}"
    return "under $0.0001" if 0 < amount < 1e-4 else f"${amount:.2g}"


def percent(part: int, whole: int) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if not whole:
        return "-"
    return f"{min(max(round(100 * part / whole), part > 0), 100 - (part < whole)):d}%"


def size(number: float) -> str:
    for unit in ("B", "kB", "MB"):
        if number < 1000:
            return f"{number:.0f} {unit}"
        number /= 1000
    return f"{number:.1f} GB"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({number:,})" for name, number in counts.items())


def some(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
