"""Why a request got no answer."""

from collections.abc import Sequence

from sci_etl.errors import SciEtlError

from .client import Usage


class UnansweredError(SciEtlError):
    """One request has no usable answer. Its paper is left pending, and the run goes on."""

    usage: Usage | None = None
    """What the failed call was billed, where the server said."""
    rejected: Sequence[tuple[str, str]] = ()
    """(reason, text) of each answer that was rejected before giving up."""


class RejectedError(UnansweredError):
    """An answer failed its check. The message says what is wrong, in words that the model is told too."""

    def __init__(self, reason: str, text: str = "") -> None:
        super().__init__(reason)
        self.text = text


class TooLongError(UnansweredError):
    """The prompt does not fit the model's context, or the answer was cut off."""


class CutOffError(TooLongError):
    """The answer reached the token limit."""


class NotAskedError(UnansweredError):
    """The request was held back: the run is offline, a dry run, stopping, or at its cap."""


class DeferredError(NotAskedError):
    """The request waits for a batch, and will be made again in this run."""


class RefusedError(UnansweredError):
    """The server will not take the request as it stands."""


class TransientError(UnansweredError):
    """The same request may succeed later."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class RateLimitedError(TransientError):
    """The server wants fewer requests."""


class UnreachableError(TransientError):
    """No connection could be made."""


class LostReplyError(TransientError):
    """The request went out and no whole reply came back, so it may have been billed."""


class EndpointError(SciEtlError):
    """No request can succeed: a wrong key, an unknown model, an empty account, a dead endpoint. The run stops."""


class DeniedError(EndpointError):
    """The server itself said so, in reply to a request."""
