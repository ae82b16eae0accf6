import pytest

from regraft.asg.graph import build_graph
from tests.asg.graphs import dangling, graph, targets

DEFINE = "def f(): ..."


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"shop.py": DEFINE}, "shop"),
        ({"src/shop.py": DEFINE}, "shop"),
        ({"src/shop/__init__.py": DEFINE}, "shop"),
        ({"src/shop/money.py": DEFINE}, "shop.money"),
        ({"src/shop.py": DEFINE}, "src.shop"),
        ({"acme/billing/money.py": DEFINE}, "acme.billing.money"),
        ({"acme/billing/__init__.py": DEFINE}, "acme.billing"),
        ({"services/api/shop/__init__.py": "", "services/api/shop/money.py": DEFINE}, "shop.money"),
        ({"packages/one/src/shop/__init__.py": DEFINE}, "shop"),
        ({"tests/helpers.py": DEFINE}, "helpers"),
        ({"shop/__init__.py": DEFINE, "shop.py": DEFINE}, "shop"),
    ],
)
def test_a_module_is_named_as_it_is_imported(files, module):
    built = graph({**files, "tests/test_it.py": f"from {module} import f\nf()"})
    assert targets(built, "tests.test_it") == {f"{module}.f"}
    assert built.node(f"{module}.f").file == next(path for path, text in files.items() if text)


def test_scripts_see_only_their_own_siblings():
    script = "import util\nutil.f()"
    built = graph({"a/run.py": script, "a/util.py": DEFINE, "b/run.py": script, "b/util.py": DEFINE, "c.py": script})
    for folder in "ab":
        assert [built.node(id).file for id in targets(built, f"{folder}.run")] == [f"{folder}/util.py"]
    assert not targets(built, "c")


def test_files_named_like_other_packages_do_not_hide_them():
    files = {"app/__init__.py": "", "app/json.py": "", "tests/data/yaml/__init__.py": "", "redis/conf.py": ""}
    built = graph({**files, "app/main.py": "import json, yaml, redis\njson.x, yaml.x, redis.x"})
    assert not targets(built, "app.main", "imports")
    assert not built.dangling


def test_the_folder_may_be_the_package(make_repo):
    files = {
        "__init__.py": "",
        "http.py": DEFINE,
        "a.py": "import http\nfrom shop.http import f\nfrom . import b",
        "b.py": "",
    }
    built = build_graph(make_repo(files, "shop"))
    assert {edge.target for edge in built.edges_from("shop.a", "imports")} == {"http", "shop.http", "shop.b"}


def test_imports_are_marked():
    code = """
        import typing
        if typing.TYPE_CHECKING:
            import a
        else:
            import b
        def f():
            import c
    """
    edges = graph(code).edges_from("m", "imports")
    assert [(e.target, e.line, e.deferred, e.type_checking) for e in edges[1:]] == [
        ("a", 3, False, True),
        ("b", 5, False, False),
        ("c", 7, True, False),
    ]


def test_relative_aliased_and_star_imports_through_re_exports():
    built = graph(
        {
            "p/__init__.py": "from .core import *\nfrom .sub.deep import h as renamed",
            "p/core.py": "__all__ = ['f']\n__all__ += ['_g']\ndef f(): ...\ndef _g(): ...\ndef unlisted(): ...",
            "p/sub/deep.py": "from .. import core as c\ndef h(): c.unlisted()",
            "use.py": "import p.core\nfrom p import *\ndef go(): f(); p._g(); renamed(); unlisted()",
        }
    )
    assert targets(built, "use.go") == {"p.core.f", "p.core._g", "p.sub.deep.h"}
    assert targets(built, "p.sub.deep.h") == {"p.core.unlisted"}
    assert [found.name for found in built.dangling] == ["unlisted"]
    assert built.members("p")["renamed"].id == "p.sub.deep.h"


def test_imports_that_go_in_circles_end():
    files = {"a.py": "from b import *\nfrom b import x\nx(); y", "b.py": "from a import *\nfrom a import x"}
    assert dangling(files) == [("name", "y", None)]
