import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.repos import commit, contents, regraft_json

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def followed(heading, tmp_path, *more):
    """Runs the commands under one of the README's headings in a fresh clone. Returns the last one's result."""
    block = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    *before, (_, *words) = (shlex.split(line, comments=True) for line in block.splitlines())
    clone = tmp_path / "clone"
    shutil.copytree(CHECKOUT / "examples", clone / "examples")
    commit(clone)
    for command in before:
        subprocess.run(command, cwd=clone, check=True)
    files = contents(clone / "examples")
    result = regraft_json(clone, *words, *more)
    assert contents(clone / "examples") == files
    return result


def test_my_edit_broke_it(tmp_path):
    result = followed("My edit broke it", tmp_path)
    assert result["cause"]["file"] == "receipt.py" and result["model"] is None
    assert (
        '+    price = price.removeprefix("$")' in result["doubted"]["diff"]
        and "-    return" not in result["doubted"]["diff"]
    )


def test_an_upgrade_broke_it(tmp_path):
    result = followed("An upgrade broke it", tmp_path)
    assert result["status"] == "repaired" and "collections.abc" in result["diff"] and result["model"] is None


@pytest.mark.model
def test_it_is_not_finished(tmp_path):
    # Time is not the budget, so that a slow machine only takes longer.
    result = followed("It is not finished", tmp_path, "--max-seconds", 3000)
    assert result["status"] == "repaired" and "-    raise NotImplementedError" in result["diff"]


@pytest.mark.model
def test_it_has_a_bug(tmp_path):
    result = followed("It has a bug", tmp_path, "--max-seconds", 3000)
    assert result["status"] == "repaired" and result["tokens"]["completion"] > 0
    assert re.search(r"\+ +if .*quantity.*:\n\+ +raise ValueError", result["diff"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
