"""The errors that users see. Each message names the cause and the next step."""


class SciEtlError(Exception):
    """Base of every error that sci-etl raises on purpose."""


class UsageError(SciEtlError):
    """An argument, a setting or a file that the user wrote is wrong."""
