"""Linux without namespaces: Landlock for files and signals, seccomp for sockets. The keeper applies both."""

import sys

from regraft.sandbox.backends.protocol import Jail
from regraft.sandbox.backends.unconfined import Unconfined, kept

# Before this version, a process could still truncate any file that its user owns.
_OLDEST_ABI = 3


class Landlock(Unconfined):
    name = "landlock"
    confines = True

    def obstacle(self) -> str | None:
        if sys.platform != "linux":
            return "Landlock is part of Linux"
        import landlockpy
        import seccompy

        if landlockpy.supported() and landlockpy.abi_version() >= _OLDEST_ABI and seccompy.supported():
            return None
        return "Landlock is off or too old here (it takes Linux 6.2 or later, with seccomp)"

    def wrap(self, command: list[str], jail: Jail) -> list[str]:
        readable = [str(path) for path in (*jail.readable, *jail.shared)]
        writable = [str(path) for path in (jail.copy, jail.home, jail.tmp, *jail.writable)]
        return kept(command, {"readable": readable, "writable": writable, "network": jail.network})
