"""How a reader says that it is still at work, so that a long file is not taken for a hung one."""

from collections.abc import Callable

listeners: list[Callable[[], None]] = []


def tick() -> None:
    """Restart the time limit. Call it after each page or other step; it does nothing outside a worker."""
    for listener in listeners:
        listener()
