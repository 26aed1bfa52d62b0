"""A full `cache clear`."""

from sci_etl.cache.backends.base import FullBackend
from sci_etl.papers.store import clear_store
from sci_etl.project import Project

from .history import forget_history


def clear_everything(project: Project, backend: FullBackend) -> None:
    """Remove answers, counters, rejections and parsed text, and no file that sci-etl did not write."""
    backend.clear()
    clear_store(project.parsed_text)
    forget_history(project.state)
