import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.repos import contents, regraft_json

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@pytest.mark.model
def test_the_example_is_repaired_by_the_default_model(tmp_path):
    words = shlex.split(re.search(r"uv run regraft (repair examples/\S+)", PAGES[0].read_text())[1])
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    before = contents(tmp_path / "examples")
    # The budget is in answers, so that a slow machine only takes longer.
    result = regraft_json(tmp_path, *words, "--max-seconds", 3000, "--max-answers", 3)
    assert result["status"] == "repaired"
    assert result["tokens"]["completion"] > 0
    assert re.search(r"\+ +if .*quantity.*:\n\+ +raise ValueError", result["diff"])
    assert contents(tmp_path / "examples") == before


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
