"""Runs the engine's calls on threads, so that a caller who waits hears Ctrl-C."""

import _thread
import atexit
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from tokendrop import _engine
from tokendrop.connection import File
from tokendrop.errors import Error, error_with
from tokendrop.retries import seconds_until

Send = Callable[[bytes], object]
Work = Callable[[_engine.Call, Send], tuple[str, str, bytes]]
News = bytes | Exception | None  # A message, a failure, or the end.


def next_in(inbox: SimpleQueue[News]) -> News:
    """It wakes now and then, as a signal that came just before a wait ends none."""
    while True:
        with suppress(Empty):
            return inbox.get(timeout=0.1)


class Runner:
    """Owns one service, and closes it only when no call is using it."""

    def __init__(self) -> None:
        self._service = _engine.Service()
        self._changed = threading.Condition()
        self._running: set[_engine.Call] = set()
        self._why_closed = ""
        RUNNERS.add(self)

    def open(
        self,
        models: Sequence[tuple[File, str, Sequence[File]]],
        settings: _engine.Settings,
    ) -> list[str]:
        """Gives the warnings about the models."""
        self._run(lambda call, _: self._service.open(models, settings, call), None)
        return self._service.warnings()

    def answer(self, rpc: str, request: bytes, deadline: float, hear: Send) -> None:
        """`hear` gets each message of the answer, on this thread."""
        self._run(
            lambda call, send: self._service.answer(rpc, request, call, send),
            seconds_until(deadline),
            hear,
        )

    def close(self) -> None:
        with self._changed:
            self._why_closed = self._why_closed or "the Engine is closed"
            for call in self._running:
                call.cancel()
            self._changed.wait_for(lambda: not self._running)
            self._service.close()

    def abandon(self) -> None:
        """For the child of a fork, which has none of the threads."""
        self._changed, self._running = threading.Condition(), set()
        self._why_closed = (
            "an Engine does not survive a fork; open one in the child process"
        )
        self._service.abandon()

    def _run(
        self, work: Work, seconds: float | None, hear: Send = lambda _: None
    ) -> None:
        call = _engine.Call(seconds)
        inbox: SimpleQueue[News] = SimpleQueue()

        def report() -> None:
            try:
                self._while_open(work, call, inbox.put)
            except Exception as error:
                inbox.put(error)
            else:
                inbox.put(None)

        try:
            # Thread.start would wait on a lock that Ctrl-C can leave broken.
            _thread.start_new_thread(report, ())
            while isinstance(item := next_in(inbox), bytes):
                hear(item)
        finally:
            call.cancel()
        if item is not None:
            raise item

    def _while_open(self, work: Work, call: _engine.Call, send: Send) -> None:
        with self._changed:
            if self._why_closed:
                raise Error("FAILED_PRECONDITION", self._why_closed)
            self._running.add(call)
        try:
            code, message, details = work(call, send)
        finally:
            with self._changed:
                self._running.remove(call)
                self._changed.notify_all()
        if code != "OK":
            raise error_with(code, message, details)


RUNNERS: weakref.WeakSet[Runner] = weakref.WeakSet()


def for_all(method: Callable[[Runner], None]) -> None:
    for runner in list(RUNNERS):
        method(runner)


# A thread that left the engine while the interpreter ends would abort the process.
atexit.register(for_all, Runner.close)
os.register_at_fork(after_in_child=lambda: for_all(Runner.abandon))
