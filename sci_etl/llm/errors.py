"""Why a request got no answer."""

from collections.abc import Sequence

from sci_etl.errors import SciEtlError

from .client import Usage


class UnansweredError(SciEtlError):
    """One request has no usable answer. Its paper is left pending, and the run goes on."""


class RejectedError(UnansweredError):
    """An answer failed its check. The message says what is wrong, in words that the model is told too."""

    def __init__(self, reason: str, text: str = "", earlier: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(reason)
        self.text = text
        self.earlier = earlier
        self.usage = Usage()


class TooLongError(UnansweredError):
    """The prompt does not fit the model's context, or the answer was cut off."""


class CutOffError(TooLongError):
    """The answer reached the token limit."""


class NotAskedError(UnansweredError):
    """The request was held back: the run is offline, a dry run, stopping, or at its cap."""


class EndpointError(SciEtlError):
    """No request can succeed: a wrong key, an unknown model, an empty account, a dead endpoint. The run stops."""
