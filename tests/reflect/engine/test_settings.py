import pytest

import regraft
from regraft.errors import RegraftError
from regraft.reflect.engine.settings import Settings, amended, repair_settings, repo_settings
from tests.repos import MENDED_TOTAL, SHOP, TEST_TOTAL, TOTAL

TABLE = '[tool.regraft]\nmax-seconds = 60\nhint = "café"\npytest-args = ["-k", "slow"]\n'


@pytest.mark.parametrize("data", [TABLE.encode(), TABLE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_settings_read_the_same_however_they_were_saved(make_repo, data):
    settings = repo_settings(make_repo({"pyproject.toml": data}))
    assert settings == Settings(max_seconds=60, hint="café", pytest_args=("-k", "slow"))


def test_the_command_line_wins(make_repo):
    settings = amended(repo_settings(make_repo({"pyproject.toml": TABLE})), {"max_seconds": 5, "hint": None})
    assert (settings.max_seconds, settings.hint) == (5, "café")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("max-second = 1", "'max-second'"),
        ('max-seconds = "soon"', "max-seconds"),
        ("max-seconds = -1", "max-seconds"),
        ('model = "HTTPS://example.com/v1"', "names a server"),
        ('python = "./evil"', "'python'"),
        ("policy = {network = true}", "'policy'"),
        ("hint = ", "cannot be read"),
    ],
)
def test_a_wrong_or_forbidden_setting_is_named(make_repo, line, named):
    with pytest.raises(RegraftError, match=named):
        repo_settings(make_repo({"pyproject.toml": f"[tool.regraft]\n{line}\n"}))


def test_a_repo_saved_by_a_windows_editor_is_repaired_like_a_clean_one(make_repo):
    settings = '[tool.regraft]\nmodel = "none"\n[tool.pytest.ini_options]\npython_files = ["check_*.py"]\n'
    files = {"pyproject.toml": settings, "shop.py": TOTAL, "check_shop.py": TEST_TOTAL}
    repo = make_repo({name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()})
    assert regraft.repair(repo, apply=True).status == "repaired"
    assert (repo / "shop.py").read_bytes() == MENDED_TOTAL.replace("\n", "\r\n").encode("utf-8-sig")


def test_the_api_takes_the_sandbox_from_the_environment_as_the_command_does(make_repo, monkeypatch):
    monkeypatch.setenv("REGRAFT_SANDBOX_BACKEND", "none")
    assert regraft.locate(make_repo(SHOP)).sandbox == "none"


@pytest.mark.parametrize(
    ("text", "said"),
    [("a = " + "[" * 5000, "100 deep"), ("a." * 5000 + "b = 1", "100 deep"), ("#" * 2_000_000, "over 1 MB")],
    ids=["arrays", "keys", "size"],
)
def test_an_outsize_settings_file_is_refused(make_repo, text, said):
    with pytest.raises(RegraftError, match=said):
        repo_settings(make_repo({"pyproject.toml": text}))


@pytest.mark.parametrize("model", ["someone/their-model", "own.gguf"])
def test_a_repo_cannot_choose_a_model_for_the_user(make_repo, tmp_path, monkeypatch, model):
    monkeypatch.setenv("REGRAFT_MODELS", str(tmp_path / "models"))
    repo = make_repo({"pyproject.toml": f'[tool.regraft]\nmodel = "{model}"\n', "own.gguf": "GGUF"})
    with pytest.raises(RegraftError, match="If you trust it, pass --model"):
        regraft.repair(repo)
    assert repair_settings(repo, {"model": "none"}).model == "none"


def test_a_repo_may_name_a_model_that_the_user_has_fetched(make_repo, monkeypatch):
    monkeypatch.setenv("REGRAFT_MODELS", str(make_repo({"someone--their-model/a.gguf": ""}, "models")))
    repo = make_repo({"pyproject.toml": '[tool.regraft]\nmodel = "someone/their-model"\n'})
    assert repair_settings(repo, {}).model == "someone/their-model"
