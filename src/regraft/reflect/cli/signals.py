"""SIGTERM and SIGHUP end regraft as Ctrl-C does: by unwinding, so that sandboxes and copies are cleared away."""

import signal
from contextlib import suppress


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(number).name}")
        self.exit_code = 128 + number


def stop_by_unwinding() -> None:
    """A signal that is ignored, as under nohup, stays so. Windows has no SIGHUP."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object) -> None:
        # A closing terminal sends more than one, and the second must not cut the clearing short.
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)
        raise Stopped(number)

    for number in numbers:
        with suppress(ValueError):  # Only the main thread may.
            signal.signal(number, stop)
