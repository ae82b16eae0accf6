"""What a server is allowed: no more time than the run has, and a reply of bounded size."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from regraft.errors import RegraftError
from regraft.reflect.nesting import DEEPEST, is_too_deep

Value = TypeVar("Value")
_MOST_MEGABYTES = 4


def in_background(call: Callable[[], Value]) -> Future[Value]:
    """On a thread that nobody joins, so that a run can end while a server is still writing."""
    result: Future[Value] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


def by_deadline(call: Callable[[], Value], deadline: float) -> Value | None:
    """The client's timeout starts anew with each byte, so it does not stop a server that drips."""
    result = in_background(call)
    done, _ = wait([result], timeout=min(max(0, deadline - time.monotonic()), threading.TIMEOUT_MAX))
    return result.result() if done else None


def read_within_limits(response: Any) -> None:
    """A hook for each response, errors too, which the client would otherwise read whole."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > _MOST_MEGABYTES << 20:
            raise RegraftError(f"The model server's reply is over {_MOST_MEGABYTES} MB, and no answer is that long.")
    if is_too_deep(body.decode(errors="replace")):
        raise RegraftError(f"The model server's reply is nested over {DEEPEST} deep, and no answer is.")
    # Where `Response.read` keeps what it has read.
    response._content = bytes(body)
