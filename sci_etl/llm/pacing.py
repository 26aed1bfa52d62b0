"""Finding the request rate that a server allows."""

import asyncio
import math
from collections import deque
from time import monotonic

OPENING_RATE, OPENING_GAIN, OPENING_REQUESTS = 300.0, 20.0, 300
"""The first requests go out over a sixth of a second, so that a refusal arrives before they are all out."""
SLOWEST_RATE = 3.0
"""Below this rate, the pauses do the pacing."""
GAIN, LOSS = 0.02, 1.0
"""What each request adds to the rate, and each refusal takes. It settles where about 1 request in 50 is refused."""
CLIMB_GAIN, LEAST_CLIMB = 0.7, 20.0
"""Until the limit is found, the rate doubles each second, and grows by at least this much."""
BRAKE, BRAKE_SECONDS = 0.95, 1.0
"""Just after the limit is found, each refusal also multiplies the rate by this."""
CALM_SECONDS = 1.3
"""After this long with no refusal, the gain grows."""
STREAK = 8
"""This many refusals with no answer between them pause the whole run."""


class Pacer:
    """Spaces requests out. After the opening, it holds nothing back until the server first refuses one."""

    def __init__(self) -> None:
        self._rate: float | None = None
        self._found_at = math.inf
        self._next_start = 0.0
        self._paused_until = 0.0
        self._refused_at = self._answered_at = 0.0
        self._streak = 0
        self._started: deque[float] = deque(maxlen=5000)
        """The latest requests from before the first refusal, less those that were refused."""
        self._queue = asyncio.Lock()

    async def wait(self) -> float:
        """Wait for a turn, and return when it came."""
        if self._rate or len(self._started) < OPENING_REQUESTS:
            async with self._queue:
                while (delay := max(self._next_start, self._paused_until) - monotonic()) > 0:
                    await asyncio.sleep(delay)
                now = monotonic()
                if self._rate and now - max(self._next_start, self._paused_until) < 0.1:
                    self._rate += self._gain(self._rate, now)
                # Timers run late, so a little of the lost time is made up.
                rate = self._rate or OPENING_RATE + OPENING_GAIN * len(self._started)
                self._next_start = max(self._next_start, now - 0.005) + 1 / rate
        started = monotonic()
        if self._rate is None:
            self._started.append(started)
        return started

    def answered(self) -> None:
        self._streak = 0
        self._answered_at = monotonic()

    def refused(self, started: float, retry_after: float | None) -> None:
        now = monotonic()
        gap, self._refused_at = now - self._refused_at, now
        if self._rate is None:
            self._started = deque(start for start in self._started if start > now - 1)
            self._pause(now, retry_after)
        if started in self._started or self._rate is None:
            # What got through in the last second is the first guess.
            self._started = deque(start for start in self._started if start != started)
            self._rate = max(SLOWEST_RATE, len(self._started))
            return
        self._found_at = min(self._found_at, now)
        # The climb overshoots, so the first refusals count for more, unless they come in a row as a window closes.
        braking = now - self._found_at < BRAKE_SECONDS and gap > 1.5 / self._rate
        self._rate = max(SLOWEST_RATE, self._rate * (BRAKE if braking else 1) - LOSS)
        self._streak += 1
        # A wait of a second or less is the server's way to say "slow down", not "stop".
        if (retry_after or 0) > 1 or (self._streak >= STREAK and now - self._answered_at > 1):
            self._pause(now, retry_after)

    def _gain(self, rate: float, now: float) -> float:
        if now < self._found_at:
            return max(LEAST_CLIMB / rate, CLIMB_GAIN)
        calm = now - max(self._refused_at, self._paused_until)
        return min(1.0, GAIN + 0.2 * max(0.0, calm - CALM_SECONDS))

    def _pause(self, now: float, retry_after: float | None) -> None:
        self._paused_until = max(self._paused_until, now + (1.0 if retry_after is None else retry_after))
