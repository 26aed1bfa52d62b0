"""The errors that users see. Each message names the cause and the next step."""


class SciEtlError(Exception):
    """Base of every error that sci-etl raises on purpose."""


class UsageError(SciEtlError):
    """An argument, a setting or a file that the user wrote is wrong."""


def require_extra(module: str, extra: str, feature: str) -> None:
    """Raise `UsageError` with the install command if an optional library is missing."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise UsageError(f'{feature} needs the `{extra}` extra. In the sci-etl clone, run: pip install ".[{extra}]"')
