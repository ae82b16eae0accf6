"""macOS: a profile for sandbox-exec."""

from pathlib import Path

from regraft.sandbox.backends.protocol import Jail
from regraft.sandbox.backends.unconfined import Unconfined, kept

_PROGRAM = "/usr/bin/sandbox-exec"
_PROFILE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/dev") (subpath "/private/var/db/timezone"))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero"))
"""
_NETWORK = "(allow network* system-socket mach-lookup)\n"


class Seatbelt(Unconfined):
    name = "sandbox-exec"
    confines = True

    def obstacle(self) -> str | None:
        return None if Path(_PROGRAM).exists() else "sandbox-exec is part of macOS"

    def wrap(self, command: list[str], jail: Jail) -> list[str]:
        grants = [("file-read* file-map-executable", path) for path in (*jail.readable, *jail.shared)]
        grants += [("file*", path) for path in (jail.copy, jail.home, jail.tmp, *jail.writable)]
        profile, parameters = _PROFILE + _NETWORK * jail.network, []
        # Paths go in as parameters, so none can be read as a rule.
        for number, (access, path) in enumerate(grants):
            profile += f'(allow {access} (subpath (param "P{number}")))\n'
            parameters += ["-D", f"P{number}={path.resolve()}"]
        return kept([_PROGRAM, *parameters, "-p", profile, *command])
