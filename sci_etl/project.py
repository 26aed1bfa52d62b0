"""A project folder: where its files are, and how a new one starts."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .errors import UsageError

CONFIG_NAME = "sci-etl.yaml"


@dataclass(frozen=True)
class Project:
    folder: Path = Path()

    @property
    def state(self) -> Path:
        return self.folder / ".sci-etl"

    @property
    def parsed_text(self) -> Path:
        return self.state / "text"

    @property
    def decisions(self) -> Path:
        return self.folder / "decisions.csv"

    @cached_property
    def env(self) -> dict[str, str]:
        """The environment, over the project's `.env` file."""
        saved: dict[str, str | None] = {}
        if (file := self.folder / ".env").is_file():
            from io import StringIO

            from dotenv import dotenv_values

            saved = dotenv_values(stream=StringIO(read_text(file), newline=None), interpolate=False)
        return {name: value for source in (saved, os.environ) for name, value in source.items() if value}

    def enclosing(self) -> Path | None:
        """Return the project folder that this one lies in, if it does."""
        return next((up for up in self.folder.absolute().parents if (up / CONFIG_NAME).is_file()), None)

    def config_file(self, given: str | Path | None) -> Path | None:
        if given := given or self.env.get("SCI_ETL_CONFIG"):
            if not (self.folder / given).is_file():
                raise UsageError(f"There is no config file at {given}. Check the path.")
            return self.folder / given
        candidates = (self.folder / name for name in (CONFIG_NAME, "sci-etl.yml"))
        return next(filter(Path.is_file, candidates), None)

    def default_papers(self) -> Path:
        for name in ("papers", "sample_papers"):
            if (self.folder / name).is_dir():
                return self.folder / name
        raise UsageError("There is no papers folder here. Put your papers in papers/, or run `sci-etl run FOLDER`.")

    def locate_cache(self, given: str | None, config: str | Path | None) -> tuple[str, float | None]:
        """Return the cache's location and TTL, loading as little as possible: `cache count` must start at once."""
        file = self.config_file(config)
        if "SCI_ETL_TTL" in self.env or (file and _has_settings(file)):
            from .settings import load_settings

            cache = load_settings(self, {"cache": given, "config": config}).cache
            return self.cache_location(cache.location), cache.ttl
        return self.cache_location(given or self.env.get("SCI_ETL_CACHE")), None

    def cache_location(self, given: str | None) -> str:
        return given if given and "://" in given else str(self.folder / Path(given or ".sci-etl/cache").expanduser())


def read_text(file: Path) -> str:
    from .decoding import decode

    return decode(file.read_bytes())


def _has_settings(config: Path) -> bool:
    return re.search(rb"(?:^|[\r\n])[ \t]*[^#\s]", config.read_bytes()) is not None


def create_project(folder: Path) -> tuple[list[Path], list[Path]]:
    """Write a project that is ready to run, and return the files written and those that were there already."""
    package = Path(__file__).parent
    # In a clone, the samples lie beside the package and not inside it.
    home = package if (package / "prompts").is_dir() else package.parent
    contents = {Path(CONFIG_NAME): (package / CONFIG_NAME).read_bytes(), Path(".gitignore"): b"# API keys\n.env\n"}
    for name in ("prompts", "sample_papers"):
        contents |= {file.relative_to(home): file.read_bytes() for file in sorted((home / name).glob("[!._]*"))}
    written, kept = [], []
    for relative, content in contents.items():
        target = folder / relative
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                file.write(content)
            written.append(target)
        except FileExistsError:
            kept.append(target)
    return written, kept
