"""Small repos, and ways to read results, that several of the sandbox's test files use."""

import subprocess
import sys
import sysconfig

SHOP = "def total(price, shipping):\n    return price - shipping\n"
MENDED = SHOP.replace(" - ", " + ").encode()
TEST_SHOP = "from shop import total\n\n\ndef test_total():\n    assert total(5, 2) == 7\n"
TOTAL = "test_shop.py::test_total"
CONFINING = ["bubblewrap", "landlock"]
BACKENDS = [*CONFINING, "none"]


def by_name(results):
    return {result.id.rpartition("::")[2]: result for result in results}


def statuses(results):
    return {name: result.status for name, result in by_name(results).items()}


def make_environment(folder, with_pytest=True):
    """A virtual environment that borrows our own packages. Gives its python and its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/*/site-packages"))
    if with_pytest:
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return folder / "bin/python", site
