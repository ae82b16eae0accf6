"""Runs a tiny repo's one test in a bare interpreter, which takes a twentieth of the time of a pytest run."""

import subprocess
import sys

import msgspec

from regraft.asg.graph import build_graph
from regraft.asg.patch import patched
from regraft.asg.surgery import perform
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural import candidates
from regraft.sandbox import outcome
from tests.scripted_model import THIS_PYTHON

_RUNNER = """
import json, os, sys, traceback
root, lines = os.getcwd() + "/", {}
sys.path.insert(0, root)

def trace(frame, event, arg):
    if frame.f_code.co_filename.startswith(root):
        lines.setdefault(frame.f_code.co_filename.removeprefix(root), []).append(frame.f_lineno)
        return trace

def failure(error):
    places = [(at.filename, at.lineno, at.name, at.line) for at in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename, error.lineno, "<module>", error.text))
    frames = [
        dict(file=file.removeprefix(root), line=line, function=name, in_repo=file.startswith(root), code=code or "")
        for file, line, name, code in places
    ]
    cause = error.__context__ and failure(error.__context__)
    return dict(error=type(error).__name__, message=str(error), frames=frames, cause=cause)

found = None
sys.settrace(trace)
try:
    import test_it
except BaseException as error:
    found = error
sys.settrace(None)
print(json.dumps([found and failure(found), lines]))
"""


def run(root):
    """The outcome of importing test_it.py."""
    done = subprocess.run([sys.executable, "-ISBc", _RUNNER], cwd=root, capture_output=True, check=True)
    last = done.stdout.splitlines()[-1]
    failure, lines = msgspec.json.decode(last, type=tuple[outcome.Failure | None, outcome.Lines])
    result = outcome.TestResult("test_it", "failed" if failure else "passed", file="test_it.py", failure=failure)
    return outcome.Outcome((result,), 0.0, outcome.Trace({"test_it": lines}))


def situation(root):
    graph, ran = build_graph(root), run(root)
    assert ran.failing
    suspect = Suspect("test_it", "test_it.py", "<module>", 1.0, (1,), "")
    return Situation(graph, ran, ran.failing, suspect, (suspect,), THIS_PYTHON)


def changes(found, candidate):
    changed = patched(found.graph.sources, perform(found.graph, candidate.operations))
    return {file: new.data.decode() if new.exists else None for file, new in changed.items()}


def repair(root):
    """Writes the first candidate, which must make the test pass, and gives the changed files."""
    found = situation(root)
    best = candidates(found)[0]
    changed = changes(found, best)
    for file, code in changed.items():
        if code is None:
            (root / file).unlink()
        else:
            (root / file).write_bytes(code.encode())
    assert not run(root).failing, best.summary
    return changed
