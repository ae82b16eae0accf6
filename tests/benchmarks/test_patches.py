import random
import sys
from pathlib import Path

from benchmarks.patches import cache, fitting, rows
from benchmarks.patches.harvest import Harvester
from benchmarks.patches.lab import Lab
from benchmarks.patches.measuring import Measurer
from benchmarks.patches.projects import Fault, Project
from benchmarks.patches.seeding import spoilings
from regraft.asg.source import Source
from regraft.reflect.gate.weighing import fitted_weights
from regraft.reflect.propose.parsing import parsed

SOUND = b"def fits(a, b):\n    return a <= b\n"
TESTS = b"from m import fits\ndef test_two():\n    assert fits(2, 2)\n"


def test_the_shipped_weights_are_those_that_the_labelled_set_gives():
    fitted, shipped = fitting.fit(rows.load()), fitted_weights()
    assert fitted.signs.keys() == shipped.signs.keys()
    assert max(abs(fitted.signs[name] - shipped.signs[name]) for name in fitted.signs) < 0.01


def test_upstreams_code_on_other_inputs_labels_a_patch_that_passes_every_test(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "kept")
    fault = Fault("bound", "student", "m.py", SOUND.replace(b"<=", b"<"))
    with Lab(Project("m", False, {"m.py": SOUND, "test_m.py": TESTS}, Path(sys.executable), (), (fault,))) as lab:
        harvester = Harvester(lab, fault)
        run = next(Measurer(harvester, None).runs(harvester.without_model(), []))
    labels = {row.diff.rpartition("return ")[2].strip(): row.right for row in run.rows}
    assert (labels["a <= b"], labels["a >= b"]) == (True, False)


def test_each_kind_of_fault_can_be_seeded():
    code = "def f(a, b):\n    if a and b:\n        log(a)\n        return 0\n    return abs(a - b)\n"
    source = Source("m.py", code.encode())
    found = list(spoilings(source, source.tree.root_node.children[0]))
    assert {kind for kind, _ in found} == {"slip", "clause", "call", "branch", "rename", "deletion"}
    for _, edit in random.Random(0).sample(found, 8):
        spoiled = source.edited([edit]).code.decode()
        assert spoiled != code
        assert parsed(spoiled)
