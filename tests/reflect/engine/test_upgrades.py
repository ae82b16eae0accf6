"""Code that a library has moved on from. The library is a real one, installed in an environment of the test's own."""

import site
import venv
import zipfile
from pathlib import Path

import pytest

import regraft
from tests.repos import offered
from tests.scripted_server import fenced, scripted_server

SHAPES = """
import warnings
from os.path import basename


def surface(width, height):
    '''The area of a rectangle.'''
    return width * height


def old_surface(width, height):
    warnings.warn("old_surface is deprecated; use `surface` instead", DeprecationWarning, stacklevel=2)
    return width * height


def scale(value, factor=1, offset=0):
    '''`times` was renamed to `factor`.'''
    return value * factor + offset


class Box:
    def is_empty(self):
        return True


def __getattr__(name):
    advice = " Use `shapes.surface` instead." if name == "size" else ""
    raise AttributeError(f"module 'shapes' has no attribute {name!r}.{advice}")
"""


def distribution(name, version, files, requires=""):
    info = f"{name}-{version}.dist-info"
    files = files | {f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"}
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    return files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in files)}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    root = tmp_path_factory.mktemp("environment")
    venv.create(root, symlinks=True)
    own = {"shapes/__init__.py": SHAPES, "shapes/solids.py": "def cube(side):\n    return side**3\n"}
    files = distribution("shapes", "3.1", own, "Requires-Dist: colours>=1\n")
    files |= distribution("colours", "1.0", {"colours.py": "def shade(name):\n    return name.upper()\n"})
    for path, text in (files | {"pytest.pth": site.getsitepackages()[0]}).items():
        place = Path(next(root.glob("lib/*/site-packages")), path)
        place.parent.mkdir(exist_ok=True)
        place.write_text(text)
    return root / "bin/python"


@pytest.fixture
def repair(make_repo, python):
    def run(code, expected, files=(), **options):
        test = f"import app\n\n\ndef test_run():\n    assert app.run() == {expected!r}\n"
        repo = make_repo({"app.py": code, "test_app.py": test, **dict(files)})
        result = regraft.repair(repo, **{"python": python, "model": "none", "apply": True, **options})
        return result, (repo / "app.py").read_text()

    return run


def app(imports, expression):
    """With a second use, which no test runs."""
    return f"{imports}\n\n\ndef run():\n    return {expression}\n\n\ndef untested():\n    return {expression}\n"


@pytest.mark.parametrize(
    ("imports", "expression", "expected", "old", "new"),
    [
        ("from shapes import cube", "cube(2)", 8, "from shapes", "from shapes.solids"),
        ("from shapes import shade", "shade('a')", "A", "from shapes", "from colours"),
        ("from shapes.solids import colours", "colours.shade('a')", "A", "from shapes.solids import", "import"),
        ("import shapes", "shapes.size(2, 3)", 6, "size", "surface"),
        ("import shapes", "shapes.scale(2, times=3)", 6, "times", "factor"),
        ("import shapes", "shapes.Box().isEmpty()", True, "isEmpty", "is_empty"),
    ],
    ids=["moved", "to a requirement", "vendored", "advised", "keyword", "method"],
)
def test_every_use_follows_the_library(repair, imports, expression, expected, old, new):
    code = app(imports, expression)
    result, after = repair(code, expected)
    assert result.diagnosis[0].removeprefix("In ").startswith("shapes 3.1")
    assert after == code.replace(old, new)


def test_what_a_library_only_imports_is_not_its_to_offer(repair):
    result, _ = repair(app("from shapes import base_name", "base_name('a/b')"), "b")
    assert "from shapes import basename" not in offered(result)


def test_a_deprecation_that_fails_a_test_is_followed(repair):
    code = app("import shapes", "shapes.old_surface(2, 3)")
    _, after = repair(code, 6, pytest_args=["-Werror"])
    assert after == code.replace("old_surface", "surface")


def test_one_upgrade_behind_another_and_the_python_that_the_patch_needs(repair):
    code = app(
        "from collections import Mapping, Sized, deque\n\nfrom shapes import cube", "cube(2), Sized, Mapping, deque"
    )
    files = {"setup.cfg": "[options]\npython_requires = >=2.7\n"}
    result, after = repair(code.replace(", Sized, Mapping, deque", "", 1), 8, files)
    assert after.startswith(
        "from collections import deque\nfrom collections.abc import Mapping, Sized\n\nfrom shapes.solids import cube\n"
    )
    assert result.advice == ("The patch needs Python 3.3 or later, and the project says that it supports 2.7.",)


def test_a_fallback_for_old_versions_stays_and_a_new_requirement_is_named(repair):
    fallback = "try:\n    from colours import shade\nexcept ImportError:\n    from shapes import shade\n"
    result, _ = repair(app("from shapes import shade", "shade('a')"), "A", {"compat.py": fallback})
    assert result.applied
    assert "compat.py" not in result.diff
    result, _ = repair(app("from shapes import shade", "shade('a')"), "A", {"compat.py": ""})
    assert result.advice == ("The patch imports colours: add it to the project's requirements.",)


def test_a_name_that_the_repo_passes_on_keeps_its_spelling(repair):
    _, after = repair(app("from shapes import size\n\n__all__ = ['size']", "size(2, 3)"), 6)
    assert after.startswith("from shapes import surface as size\n")


def test_ruffs_fix_is_made_only_where_the_code_broke(repair):
    code = "def run():\n    return '%s' % len(open('app.py', 'rU').read(1))\n"
    result, _ = repair(code, "1")
    assert "+    return '%s' % len(open('app.py').read(1))" in offered(result)


def test_a_models_change_to_one_use_is_made_to_the_others(repair):
    code = "import shapes\n\n\ndef run(a=3):\n    return shapes.diagonal(a, a + 1)\n"
    code += "\n\ndef untested(x, y):\n    return 2 * shapes.diagonal(x, y - 1)\n"
    with scripted_server([fenced("import math\nreturn math.hypot(a, a + 1)")]) as server:
        result, _ = repair(code, 5.0, model=server.url)
    assert "+    return 2 * math.hypot(x, y - 1)" in offered(result)
    assert "shapes 3.1 has no `shapes.diagonal`" in str(server.requests[0])


def test_stubbing_the_library_is_refused(repair):
    answer = "def run():\n    shapes.diagonal = lambda a, b: (a * a + b * b) ** 0.5\n    return shapes.diagonal(3, 4)"
    with scripted_server([fenced(answer)]) as server:
        result, _ = repair(app("import shapes", "shapes.diagonal(3, 4)"), 5.0, model=server.url, max_answers=4)
    assert not offered(result)
    assert any("steers round" in refusal.reason for refusal in result.refused)


def test_a_standard_module_that_is_gone_is_no_reason_to_change_interpreter(repair):
    result, _ = repair(app("import binhex", "binhex.LINELEN"), 64)
    assert result.status == "unrepaired"
    assert result.diagnosis[0].endswith("has no `binhex`. It is used at app.py:1, app.py:5, app.py:9.")


def test_a_pin_is_named_once_it_has_been_tried(repair, tmp_path, monkeypatch):
    for version, code in {"2.4": "", "1.9": "def diagonal(a, b):\n    return 5\n"}.items():
        with zipfile.ZipFile(tmp_path / f"shapes-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in distribution("shapes", version, {"shapes/__init__.py": code}).items():
                wheel.writestr(path, text)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    code = app("import shapes", "shapes.diagonal(3, 4)")
    assert repair(code, 5)[0].advice[0].startswith("An older shapes may help")
    result, _ = repair(code, 5, policy=regraft.Policy(network=True))
    assert result.advice == ("With `shapes==1.9` installed, the whole suite passes with no patch.",)


def test_an_import_that_the_patch_leaves_unused_goes(repair):
    _, after = repair(app("import collections", "isinstance({}, collections.Mapping)"), True)
    assert after == app("from collections.abc import Mapping", "isinstance({}, Mapping)")


def test_a_name_that_the_file_uses_as_well_is_no_successor(repair):
    result, _ = repair(app("from shapes import scale, scale_ready", "scale(1) if scale_ready else 0"), 1)
    assert not offered(result)


def test_an_answer_that_is_no_python_costs_only_its_turn(repair):
    answers = [fenced('return """cut short'), fenced("import math\nreturn math.hypot(3, 4)")]
    with scripted_server(answers) as server:
        result, _ = repair(app("import shapes", "shapes.diagonal(3, 4)"), 5.0, model=server.url)
    assert "+    return math.hypot(3, 4)" in offered(result)


def test_a_moved_name_may_be_reached_by_an_alias_and_have_an_attribute_after_it(make_repo):
    code = "import collections as _c\n\nclass Row: ...\n\n_c.Sized.register(Row)\n"
    test = "from collections.abc import Sized\nfrom m import Row\ndef test_it():\n    assert issubclass(Row, Sized)\n"
    result = regraft.repair(make_repo({"m.py": code, "test_m.py": test}), model="none")
    assert result.status == "repaired" and "abc" in result.diff


def test_the_failure_behind_a_mended_name_is_told(make_repo):
    code = "import collections\n\nKINDS = [collections.Mapping]\nraise OSError('no disk')\n"
    result = regraft.repair(
        make_repo({"m.py": code, "test_m.py": "import m\ndef test_it():\n    pass\n"}), model="none"
    )
    assert "collections.abc.Mapping" in result.reason and "fails with OSError: no disk" in result.reason
