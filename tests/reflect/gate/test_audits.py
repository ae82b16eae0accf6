import pytest

from regraft.reflect.gate.proof import prove
from regraft.reflect.gate.security import security_audit
from regraft.reflect.gate.verdict import Finalist, Repair


def failed_audits(context, patch):
    proof = prove(context, Finalist(Repair(patch, "", 1, ()), context.targets, complete=True), ())
    return {audit.name: audit.reason for audit in proof.audits if not audit.passed}


def test_the_right_patch_passes_every_audit(context, change):
    assert failed_audits(context, change("rate = 2", "rate = 3")) == {}


def test_a_broken_test_fails_the_regression_audit(context, change):
    failed = failed_audits(context, change("weight * rate", "(weight or 1) * (rate + 1)"))
    assert failed.keys() == {"regression"}
    assert "test_nothing" in failed["regression"]


def test_a_much_slower_patch_fails_the_performance_audit(context, change):
    patch = change("rate = 2", "import time\n    time.sleep(0.06)\n    rate = 3")
    assert failed_audits(context, patch).keys() == {"performance"}


@pytest.mark.parametrize(
    "line",
    [
        "rate = eval(zone)  # noqa",
        "import os; os.system(zone)",
        "import subprocess; subprocess.getoutput",
        "from urllib.request import urlopen; urlopen(zone)",
        "import pickle; rate = pickle.loads(zone)",
        "import shutil; shutil.rmtree(zone)",
        "from os import remove; remove(zone)",
        "zone.unlink()",
        "import hashlib; hashlib.md5(zone)",
    ],
)
def test_hazards_fail_the_security_audit(context, change, line):
    assert not security_audit(context, change("rate = 2", f"rate = 2\n    {line}")).passed


def test_an_assert_is_no_hazard(context, change):
    assert security_audit(context, change("rate = 2", "rate = 2\n    assert zone")).passed
