"""Chooses the back end."""

import sys

from regraft.errors import RegraftError
from regraft.sandbox.backends.bubblewrap import Bubblewrap
from regraft.sandbox.backends.landlock import Landlock
from regraft.sandbox.backends.protocol import Backend
from regraft.sandbox.backends.seatbelt import Seatbelt
from regraft.sandbox.backends.unconfined import Unconfined
from regraft.sandbox.policy import Policy

_BACKENDS: dict[str, type[Backend]] = {kind.name: kind for kind in (Bubblewrap, Landlock, Seatbelt, Unconfined)}


_UBUNTU_CURE = (
    "sudo apt install bubblewrap apparmor-profiles && "
    "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


def fallback_notice(policy: Policy, chosen: str) -> str:
    """Empty unless Landlock was taken for want of bubblewrap."""
    if policy.backend != "auto" or chosen != Landlock.name:
        return ""
    return (
        f"The sandbox is Landlock, as {Bubblewrap().obstacle()}. Tests that start a local server or open a terminal "
        f"cannot run in it, and are left out. On Ubuntu 24.04 this gets bubblewrap going: {_UBUNTU_CURE}"
    )


def choose_backend(policy: Policy) -> Backend:
    """The one asked for, or the strongest that works here. It is never "none" unless that was asked for."""
    if policy.backend not in ("auto", *_BACKENDS):
        raise RegraftError(f"There is no sandbox named {policy.backend!r}; choose auto, {', '.join(_BACKENDS)}.")
    usual = ["sandbox-exec"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]
    obstacles = []
    for name in usual if policy.backend == "auto" else [policy.backend]:
        backend = _BACKENDS[name]()
        if not (obstacle := backend.obstacle()):
            return backend
        obstacles.append(obstacle)
    raise RegraftError(
        f"The tests cannot be isolated: {', and '.join(obstacles)}; "
        "to run them without isolation, set REGRAFT_SANDBOX_BACKEND=none."
    )
