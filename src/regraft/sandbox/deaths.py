"""The failure of a process that died without a word, from its exit and from what faulthandler wrote."""

import re
import signal
from pathlib import Path

from regraft.sandbox.messages import Event
from regraft.sandbox.outcome import Failure, Frame

_STACK = re.compile(rb"^(?:Current thread|Stack) .*\n((?:  .*\n)+)", re.MULTILINE)
_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_MACHINERY = re.compile(r"/(_pytest|pluggy|_regraft_probe)/|^<(frozen|string)")


def failure_of_death(end: Event, log: bytes, root: Path) -> Failure:
    if end.killed:
        return Failure("Timeout", "still running when its time was up", _frames(log, root))
    if end.event == "gone":
        return Failure("Crash", "the process that ran the tests was ended")
    if end.code >= 0:
        return Failure("Crash", f"the interpreter exited with code {end.code} before the test ended")
    return Failure("Crash", f"the interpreter was killed: {signal.strsignal(-end.code)}", _frames(log, root))


def _frames(log: bytes, root: Path) -> tuple[Frame, ...]:
    stack = [b"", *_STACK.findall(log)][-1].decode("unicode_escape", "replace")
    frames = []
    for file, line, function in reversed(_FRAME.findall(stack)):
        in_repo = Path(file).is_relative_to(root) and "-packages/" not in file
        if in_repo or not _MACHINERY.search(file):
            frames.append(Frame(str(Path(file).relative_to(root)) if in_repo else file, int(line), function, in_repo))
    return tuple(frames)
