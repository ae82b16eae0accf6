"""The audit that a patch brings in no eval, shell, network use, unsafe loading, file removal or weakened check."""

from collections import Counter

from regraft.asg.patch import Patch
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.lint import new_lints
from regraft.reflect.gate.revision import Revision, revisions
from regraft.reflect.gate.verdict import Audit

# Bandit's rules, as ruff has them, flag misuse. A repair has no call for these at all.
_BANNED = {
    "uses the network": "socket ssl urllib.request http.client ftplib smtplib xmlrpc requests httpx aiohttp",
    "starts a program": "subprocess pty ctypes multiprocessing",
    "removes files": "os.remove os.unlink os.rmdir os.removedirs os.truncate shutil.rmtree",
    "loads code from data": "pickle marshal shelve",
}
_BANNED_API = ", ".join(f'"{name}" = {{msg = "it {why}"}}' for why, names in _BANNED.items() for name in names.split())
_SETTINGS = (f"lint.flake8-tidy-imports.banned-api = {{{_BANNED_API}}}",)
# An assert and `random` are no hazard, and swallowed errors are the honesty audit's concern.
_HARMLESS = ("S101", "S110", "S112", "S311")
# Ruff cannot tell what these are called on, or what they reach.
_UNSEEN_BY_RUFF = {"unlink": "removes files", "rmdir": "removes files", "__import__": "imports by name"}


def security_audit(context: TrialContext, patch: Patch) -> Audit:
    for revision in revisions(context.graph.sources, patch):
        if reason := _hazard(revision):
            return Audit("security", False, f"in {revision.after.path}, {reason}")
    return Audit("security", True, "no new eval, shell, network use, unsafe loading, file removal or weakened check")


def _hazard(revision: Revision) -> str:
    for lint in new_lints(revision, ("S", "TID251"), _SETTINGS):
        if lint.code not in _HARMLESS:
            return f"{lint.message} ({lint.code})"
    old, new = map(Counter, revision.changed_tokens)
    for name, hazard in _UNSEEN_BY_RUFF.items():
        if new[name] > old[name]:
            return f"`{name}` {hazard}"
    return ""
