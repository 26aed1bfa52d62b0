"""How close a run gets to a server's rate limit: python -m benchmarks.rate_limits [SECONDS]"""

import sys
import tempfile
import time
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scripted import ScriptedServer, error
from workspace import Workspace


def token_bucket(rate, burst):
    tokens, last = burst, time.monotonic()

    def wait(now):
        nonlocal tokens, last
        tokens, last = min(burst, tokens + (now - last) * rate), now
        if tokens < 1:
            return (1 - tokens) / rate
        tokens -= 1
        return 0

    return wait


def window(rate, *, sliding):
    taken = deque()

    def wait(now):
        while taken and taken[0] < (now - 1 if sliding else now // 1):
            taken.popleft()
        if len(taken) >= rate:
            return taken[0] + 1 - now if sliding else 1 - now % 1
        taken.append(now)
        return 0

    return wait


LIMITERS = {
    "Bucket of one second": lambda rate: token_bucket(rate, rate),
    "Bucket of a tenth": lambda rate: token_bucket(rate, max(2, rate / 10)),
    "Fixed window": lambda rate: window(rate, sliding=False),
    "Sliding window": lambda rate: window(rate, sliding=True),
}
HEADERS = {
    "1 s": lambda wait: {"Retry-After": "1"},
    "exact": lambda wait: {"retry-after-ms": f"{wait * 1000:.0f}"},
    "none": lambda wait: {},
}


def measure(limiter, headers, rate, seconds):
    server, accepted = ScriptedServer(), []

    def answer(seen):
        with server.lock:
            if wait := limiter(now := time.monotonic()):
                return error(429, "Too many requests", headers(wait))
            accepted.append(now)
        return None

    server.answer, server.delay = answer, 0.2
    with tempfile.TemporaryDirectory() as folder:
        project = Workspace(Path(folder), server)
        project.add_papers(int(rate * seconds / 1.5))
        pending = project.run("--concurrency", 256).json["papers"]["pending"]
    server.close()
    return len(accepted) / (accepted[-1] - accepted[0]) / rate, 1 - len(accepted) / len(server.requests), pending


def main():
    seconds = float(sys.argv[1]) if sys.argv[1:] else 20
    print("| Limiter | Allowed a second | Retry-After | Share of the rate | Refused | Pending |\n" + "|---" * 6 + "|")
    for name, make in LIMITERS.items():
        for rate, (kind, headers) in zip((20, 100, 50), HEADERS.items(), strict=True):
            share, refused, pending = measure(make(rate), headers, rate, seconds)
            print(f"| {name} | {rate} | {kind} | {share:.0%} | {refused:.0%} | {pending} |", flush=True)


if __name__ == "__main__":
    main()
