"""Termination signals: from Ctrl-C, a cluster's time limit, a shutdown or a terminal that closes."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event
from typing import Any

# SIGHUP is missing on Windows, and SIGBREAK everywhere else.
_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


def interrupt_on_termination() -> AbstractContextManager[None]:
    """The first termination signal raises KeyboardInterrupt. Later ones must not interrupt saving."""
    stopped = Event()

    def raise_interrupt(*_: object) -> None:
        if not stopped.is_set():
            stopped.set()
            raise KeyboardInterrupt

    return _handle_signals(_TERMINATION_SIGNALS, raise_interrupt)


@contextmanager
def defer_termination() -> Iterator[Event]:
    """SIGINT and the termination signals only set the event, for work that must not be interrupted."""
    stopped = Event()
    with _handle_signals([signal.SIGINT, *_TERMINATION_SIGNALS], lambda *_: stopped.set()):
        yield stopped


@contextmanager
def _handle_signals(signals: list[signal.Signals], handler: Callable[..., Any]) -> Iterator[None]:
    # Under nohup, SIGHUP stays ignored.
    previous_handlers = {
        signal_number: signal.signal(signal_number, handler)
        for signal_number in signals
        if signal_number.name != "SIGHUP" or signal.getsignal(signal_number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for signal_number, previous in previous_handlers.items():
            signal.signal(signal_number, previous)
