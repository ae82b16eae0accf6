import pytest

from regraft.errors import RegraftError
from regraft.reflect.engine.settings import Settings, amended, repo_settings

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
