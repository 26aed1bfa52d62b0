"""Finding the request rate that a server allows."""

import asyncio
from collections import deque
from time import monotonic

OPENING_RATE = 1000.0
"""Requests a second until the first reply, so that a refusal arrives before the whole first wave is out."""
SLOWEST_RATE = 3.0
"""Below this rate, the pauses do the pacing."""
GAIN, LOSS = 0.04, 0.8
"""Change of rate for each answer and each refusal. The rate settles where 1 request in 21 is refused."""
CALM_SECONDS = 1.5
STREAK = 8


class Pacer:
    """Spaces requests out. It holds nothing back until the server first refuses one."""

    def __init__(self) -> None:
        self._rate: float | None = None
        self._replied = False
        self._next_start = 0.0
        self._paused_at = 0.0
        self._paused_until = 0.0
        self._refused_at = 0.0
        self._answered_at = 0.0
        self._streak = 0
        self._recent: deque[float] = deque(maxlen=2000)
        self._queue = asyncio.Lock()

    async def wait(self) -> float:
        """Wait for a turn, and return when it came."""
        if self._rate or not self._replied:
            async with self._queue:
                while (delay := max(self._next_start, self._paused_until) - monotonic()) > 0:
                    await asyncio.sleep(delay)
                # Timers run late, so a little of the lost time is made up.
                self._next_start = max(self._next_start, monotonic() - 0.01) + 1 / (self._rate or OPENING_RATE)
        started = monotonic()
        self._recent.append(started)
        return started

    def answered(self, started: float) -> None:
        self._replied = True
        self._streak = 0
        self._answered_at = monotonic()
        if self._rate and self._next_start > started:
            calm = self._answered_at - max(self._refused_at, self._paused_until)
            self._rate += GAIN if calm < CALM_SECONDS else min(1.0, 0.25 * calm**2 - 0.4)

    def refused(self, started: float, retry_after: float | None) -> None:
        now = self._refused_at = monotonic()
        if started in self._recent:
            self._recent.remove(started)
        if self._rate is None or started < self._paused_at:
            # The first refusal, or one of the wave that was out by then: what got through is the best guess.
            through = sum(start > self._paused_at - 1 if self._rate else start > now - 1 for start in self._recent)
            self._rate = max(SLOWEST_RATE, min(self._rate or through, through))
            if started >= self._paused_at:
                self._pause(now, retry_after)
            return
        self._rate = max(SLOWEST_RATE, self._rate - LOSS)
        self._streak += 1
        # A wait of a second or less is the server's way to say "slow down", not "stop".
        if (retry_after or 0) > 1 or (self._streak >= STREAK and now - self._answered_at > 1):
            self._pause(now, retry_after)

    def _pause(self, now: float, retry_after: float | None) -> None:
        self._paused_at = now
        self._paused_until = max(self._paused_until, now + (1.0 if retry_after is None else retry_after))
