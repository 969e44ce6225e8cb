"""When a request is sent again. client/retries.h states the rules."""

import math
import random
import time

from tokendrop.errors import Error

# gRPC tells only in its words that a server has stopped answering.
SILENCE = ("ping timeout", "keepalive", "timed out", "deadline exceeded")


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def seconds_until(deadline: float) -> float | None:
    return None if deadline == math.inf else deadline - time.monotonic()


def patience(retry_for: float) -> float:
    """The seconds to wait for the answer to a ping, or to an attempt to connect."""
    return min(max(retry_for / 2, 5), 20)


class Retries:
    """The attempts of one request."""

    def __init__(self, deadline: float, retry_for: float) -> None:
        self._deadline, self._retry_for = deadline, retry_for
        self._give_up, self._backoff, self._quick_tries = math.inf, 0.01, 3

    def timeout(self) -> float | None:
        return seconds_until(self._deadline)

    def pause_or_raise(self, error: Error, has_answered: bool) -> float:
        pause = self.pause_after(error, has_answered, time.monotonic(), random.random())
        if pause is None:
            raise error from None
        return pause

    def pause_after(
        self, error: Error, has_answered: bool, now: float, chance: float
    ) -> float | None:
        """None if the caller is to get `error`. `chance` is from 0 to 1."""
        is_quick, pause = self._quick_tries > 0, self._backoff
        self._quick_tries -= 1
        self._backoff = min(2 * pause, 0.5)
        if error.retry_delay is not None:
            self._give_up = math.inf
            if now + error.retry_delay >= self._deadline:
                return None
            if not is_quick:
                pause = max(pause, error.retry_delay)
        elif error.code in ("UNAVAILABLE", "CANCELLED"):
            fell_silent = any(words in error.message.lower() for words in SILENCE)
            gone = now - patience(self._retry_for) if fell_silent else now
            self._give_up = min(self._give_up, gone + self._retry_for)
            may_return = has_answered or (is_quick and not fell_silent)
            if now >= self._give_up or not may_return:
                return None
        else:
            return None
        pause *= 1 + chance / 2
        return pause if now + pause < self._deadline else None
