from regraft.reflect.propose.structural import candidates
from tests.reflect.propose.structural.running import repair, situation

TEXT = "def make_slug(title):\n    return title.lower()\n\n\ndef pad(text, width):\n    return text\n"


def test_rewires_untested_references_and_no_namesakes(make_repo):
    pages = """
        import text


        def url(title):
            return text.slugify(title)


        def other(title, tool, slugify):
            return text.slugify(title), tool.slugify(title), slugify, "slugify"
    """
    feed = "from text import slugify\n\n__all__ = ['slugify']\nNAME = slugify('A')\n"
    root = make_repo(
        {"text.py": TEXT, "pages.py": pages, "feed.py": feed, "test_it.py": "import pages\npages.url('A')"}
    )
    expected = (root / "pages.py").read_text().replace("text.slugify", "text.make_slug")
    assert repair(root) == {"pages.py": expected, "feed.py": feed.replace("slugify", "make_slug")}


def test_prefers_an_unreferenced_definition_to_a_similar_name(make_repo):
    main = """
        def _tidy(word):
            return word.strip()


        def _cleanup(word):
            return ""


        def drop(text):
            return _cleanup(text + "!")


        def f(word):
            return _clean(word)
    """
    root = make_repo({"main.py": main, "test_it.py": "from main import f\nassert f(' a') == 'a'"})
    assert "return _tidy(word)" in repair(root)["main.py"]


def test_an_import_that_was_left_behind_takes_the_name_that_its_file_uses(make_repo):
    files = {"text.py": TEXT, "main.py": "from text import zzz\n\nWIDE = pad('a', 3)\n"}
    root = make_repo({**files, "test_it.py": "import main"})
    assert repair(root) == {"main.py": "from text import pad\n\nWIDE = pad('a', 3)\n"}


def test_renames_back_what_the_tests_still_use(make_repo):
    user = "from text import make_slug\n\nmake_slug('B')\n"
    test = "import user\nfrom text import slugify\nassert slugify('A') == 'a'"
    root = make_repo({"text.py": TEXT, "user.py": user, "test_it.py": test})
    back = {"text.py": TEXT, "user.py": user}
    assert repair(root) == {file: code.replace("make_slug", "slugify") for file, code in back.items()}


def test_renames_back_through_a_re_export(make_repo):
    files = {"app/__init__.py": "from .text import slugify\n", "app/text.py": TEXT}
    root = make_repo({**files, "test_it.py": "import app\nassert app.slugify('A') == 'a'"})
    assert repair(root) == {"app/text.py": TEXT.replace("make_slug", "slugify")}


def test_follows_a_name_to_another_module(make_repo):
    files = {"old.py": "KEPT = 1\n", "text.py": TEXT, "main.py": "from old import KEPT, pad\n\npad('', KEPT)\n"}
    root = make_repo({**files, "test_it.py": "import main"})
    assert repair(root) == {"main.py": "from text import pad\nfrom old import KEPT\n\npad('', KEPT)\n"}


def test_rewires_a_name_taken_with_a_star(make_repo):
    files = {"text.py": TEXT, "main.py": "from text import *\n\n\ndef f():\n    return slugify('A')\n"}
    root = make_repo({**files, "test_it.py": "import main\nassert main.f() == 'a'"})
    assert repair(root) == {"main.py": files["main.py"].replace("slugify", "make_slug")}


def test_a_target_that_only_takes_as_many_arguments_has_little_support(make_repo):
    main = "def shout(text):\n    return text\n\n\nLOUD = shout('a')\n\n\ndef f(name):\n    return _escape(name)\n"
    found = candidates(situation(make_repo({"main.py": main, "test_it.py": "import main\nmain.f('a')"})))
    assert [one.support < 0.5 for one in found if one.summary == "rewire _escape to main.shout"] == [True]


def test_a_sibling_of_a_deleted_function_has_little_support(make_repo):
    main = """
        def _ordered(items):
            return items


        def f(items, numbered):
            if numbered:
                return _ordered(items)
            else:
                return _unordered(items)
    """
    found = candidates(situation(make_repo({"main.py": main, "test_it.py": "import main\nmain.f([], False)"})))
    assert found
    assert all(one.support < 0.5 for one in found)
