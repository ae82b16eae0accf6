import sys
from pathlib import Path

import pytest

from regraft.sandbox.environments import find_python, install_command


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in (
        "REGRAFT_PYTHON",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "CONDA_DEFAULT_ENV",
        "XDG_CACHE_HOME",
        "XDG_DATA_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(environment(tmp_path / "system", marker="").parent))
    return tmp_path


def environment(folder, marker="pyvenv.cfg", text=""):
    (folder / "bin").mkdir(parents=True)
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(sys.executable)
    if marker:
        (folder / marker).mkdir() if marker == "conda-meta" else (folder / marker).write_text(text)
    return folder / "bin/python"


@pytest.mark.parametrize("name", [".venv", "venv", "env", "my env 3.12", ".tox/py312", ".nox/tests"])
def test_an_environment_in_the_repo_is_found(make_repo, name):
    repo = make_repo({})
    python = environment(repo / name)
    assert find_python(repo, None) == python


def test_the_order_is_the_repos_then_the_active_one_then_tox_then_the_path(make_repo, home, monkeypatch):
    repo = make_repo({})
    assert find_python(repo, None) == home / "system/bin/python3"
    monkeypatch.setenv("VIRTUAL_ENV", str(home / "active"))
    for folder in (repo / ".tox/py", home / "active", repo / "venv"):
        python = environment(folder)
        assert find_python(repo, None) == python
    monkeypatch.chdir(home)
    assert find_python(repo, "active") == find_python(repo, "active/bin/python") == home / "active/bin/python"


def test_poetrys_environment_is_found_by_its_hash_of_the_folder(home, monkeypatch):
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(home / "poetry"))
    environment(home / "poetry/shop-AAAAAAAA-py3.12")
    python = environment(home / "poetry/shop-58fqC6Q1-py3.12")
    assert find_python(Path("/srv/shop"), None) == python


def test_pipenvs_environment_names_its_project(make_repo, home):
    repo = make_repo({})
    python = environment(home / ".local/share/virtualenvs/shop-x", ".project", str(repo))
    assert find_python(repo, None) == python


def test_condas_environment_goes_before_its_base(make_repo, home, monkeypatch):
    repo = make_repo({"environment.yml": "name: shop\n"})
    base = environment(home / "conda", "conda-meta")
    monkeypatch.setenv("CONDA_PREFIX", str(home / "conda"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert find_python(repo, None) == base
    python = environment(home / "conda/envs/shop", "conda-meta")
    make_repo({"environments.txt": f"{home}/conda\n{home}/conda/envs/shop\n"}, ".conda")
    assert find_python(repo, None) == python


def test_a_package_of_a_workspace_uses_the_environment_at_the_top(make_repo):
    repo = make_repo({".git/HEAD": "", "packages/shop/pyproject.toml": ""})
    python = environment(repo / ".venv")
    assert find_python(repo / "packages/shop", None) == python


@pytest.mark.parametrize("receipt", ["uv-receipt.toml", "pipx_metadata.json"])
def test_an_environment_that_was_made_for_regraft_is_never_the_projects(make_repo, home, monkeypatch, receipt):
    own = environment(home / "tools/regraft", receipt)
    monkeypatch.setattr(sys, "prefix", str(home / "tools/regraft"))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("PATH", f"{own.parent}:{home}/system/bin")
    assert find_python(make_repo({}), None) == home / "system/bin/python3"


def test_the_advice_to_install_suits_the_environment(home):
    assert install_command(environment(home / "a"), "x") == f"{home}/a/bin/python -m pip install x"
    by_uv = environment(home / "b", text="uv = 0.9\n")
    assert install_command(by_uv, "x") == f"uv pip install --python {by_uv} x"
    assert install_command(home / "system/bin/python", "x").endswith("venv .venv && .venv/bin/python -m pip install x")
