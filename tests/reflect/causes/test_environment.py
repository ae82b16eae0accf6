import errno
import os
from pathlib import Path

import pytest

from regraft.asg.graph import build_graph, graph_of
from regraft.reflect.causes.environment import environment_fault
from regraft.sandbox import outcome
from tests.reflect.propose.structural.running import run


def fault_in(root):
    return environment_fault(build_graph(root), run(root).failing[0], Path("/my env/python"), root)


def fault_of(error, message):
    result = outcome.TestResult("test", "failed", failure=outcome.Failure(error, message))
    return environment_fault(graph_of([]), result)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("import yaml", "`'/my env/python' -m venv .venv && .venv/bin/python -m pip install PyYAML`"),
        ("try:\n    import yaml\nexcept ImportError:\n    yaml = None\nyaml.load(1)", "PyYAML"),
        ("import rare.part", "create an empty rare.py"),
        ("try:\n    import yaml\nexcept ImportError:\n    raise RuntimeError('no')", "PyYAML"),
        ("import os\nos.environ['SHOP_TOKEN']", "--allow-env SHOP_TOKEN"),
        ("import subprocess\nsubprocess.run(['no-such-tool'])", "no-such-tool was not found"),
        ("import shop", "-o pythonpath=src"),
    ],
)
def test_says_what_to_do(make_repo, code, advice):
    assert advice in fault_in(make_repo({"main.py": code, "src/shop/__init__.py": "", "test_it.py": "import main"}))


@pytest.mark.parametrize(
    "code",
    [
        "{}['SHOP_TOKEN']",
        "import os\nos.environ['A'] = '1'\ndel os.environ['A']\nos.environ['A']",
        "open('missing.txt')",
        "open('/no/such/file')",
        "from money import to_cents",
        "import currency.part",
        "try:\n    import yaml\nexcept ImportError:\n    fallback()",
        "try:\n    import yaml\nexcept ImportError:\n    len(1)",
        "raise ValueError('Connection refused')",
    ],
)
def test_a_fault_of_the_code_is_none_of_the_environment(make_repo, code):
    files = {"main.py": code, "currency.py": "def to_cents(): ...", "test_it.py": "import main"}
    assert fault_in(make_repo(files)) is None


@pytest.mark.parametrize(
    "listed",
    [
        "money>=1\n",
        "money  # for prices\n",
        "money @ file:///wheels/money.whl\n",
        "money==1\r\n".encode("utf-8-sig"),
        "money==1\r\n".encode("utf-16"),
    ],
)
def test_a_declared_requirement_is_never_taken_for_a_moved_module(make_repo, listed):
    files = {"currency.py": "def to_cents(): ...", "requirements.txt": listed, "test_it.py": "import main"}
    assert "pip install money" in fault_in(make_repo({**files, "main.py": "from money import to_cents"}))


@pytest.mark.parametrize("number", [errno.ECONNREFUSED, errno.ENETUNREACH])
def test_a_blocked_network(number):
    error = OSError(number, os.strerror(number))
    assert "--allow-network" in fault_of("URLError", f"<urlopen error {error}>")


@pytest.mark.parametrize("number", [errno.ENOENT, errno.EACCES])
def test_a_path_that_the_sandbox_holds_back(tmp_path, number):
    (tmp_path / "data.csv").touch()
    error = OSError(number, os.strerror(number), str(tmp_path / "data.csv"))
    assert f"--allow-path {tmp_path / 'data.csv'}" in fault_of(type(error).__name__, str(error))


def test_a_write_outside_the_repo():
    assert "tmp_path" in fault_of("OSError", str(OSError(errno.EROFS, "Read-only file system", "/srv/log")))


def test_a_fixture_of_a_plugin():
    assert "pip install pytest-mock" in fault_of("FixtureLookupError", "('mocker', <FixtureRequest for <Function t>>)")
