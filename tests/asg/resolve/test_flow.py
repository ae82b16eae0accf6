import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.asg.graphs import graph, targets

CLASSES = """
import functools
from typing import Optional
class A:
    def __init__(self): self.peer = B()
    def run(self): ...
    @property
    def size(self): ...
    @size.setter
    def size(self, value): ...
    @classmethod
    def make(cls): return cls()
    def __enter__(self): return self.peer
    def __getitem__(self, key): ...
class B:
    def run(self): ...
    def __call__(self): ...
def one(): ...
def two(): ...
def same(x): return x
"""


@pytest.mark.parametrize(
    ("code", "called"),
    [
        ("def f(): A()", "A A.__init__"),
        ("def f():\n x = B()\n x.run(); x()", "B B.run B.__call__"),
        ("def f(x: A): x.run()", "A.run"),
        ("def f(x: 'Optional[A]'): x.run()", "A.run"),
        ("def f(x: A | None): x.peer.run()", "B.run"),
        ("def f(x: dict[str, list[B]]):\n for y in x['k']: y.run()", "B.run"),
        ("def f(x): x.run()", ""),
        ("def f(x: B): x.run()\nf(A())", "B.run"),
        ("xs: list[B] = []\nxs.append(A())\ndef f(): xs[0].run()", "B.run"),
        ("def f(x):\n if isinstance(x, B): x.run()", "B.run"),
        ("def f(x: A | B): return isinstance(x, B) and x.run()", "B.run"),
        ("def f(x: A): return x.size", "A.size"),
        ("def f(x: A): x.size = 1", "A.size#2"),
        ("def f(x: A):\n with x as y: y.run()", "A.__enter__ B.run"),
        ("def f(x: A): x[0]", "A.__getitem__"),
        ("def f(): A.make().run()", "A.make A.run"),
        ("def f(callback): callback()\nf(one)\nf(callback=two)", "one two"),
        ("def g(): return one\ndef f(): g()()", "g one"),
        ("same(two)\ndef f(): same(one)()", "same one"),
        ("alias = one\ndef f(): alias()", "one"),
        ("def f(): functools.partial(one, 1)()", "one"),
        ("def f(): return one", ""),
        ("@same\ndef g(): ...\n@same\ndef h(): ...\ndef f(): g()", "g"),
        ("def d(fn):\n def w(): fn()\n return w\n@d\ndef g(): ...\ndef f(): g()", "g d.w"),
        ("def f(x):\n while x: x = [x]; x = x.parent; x = functools.partial(x, 1)\nf(one)", ""),
    ],
)
def test_calls(code, called):
    assert targets(graph(CLASSES + code), "m.f") == {f"m.{name}" for name in called.split()}


def test_self_and_super_follow_the_class_order():
    built = graph("""
        class Base:
            def save(self): self.check()
            def check(self): ...
        class Left(Base):
            def save(self): super().save()
        class Right(Base):
            def save(self): super(Right, self).save()
            def check(self): ...
        class Both(Left, Right): ...
        def f(): Both().check()
    """)
    assert targets(built, "m.Base.save") == {"m.Base.check", "m.Right.check"}
    assert targets(built, "m.Left.save") == {"m.Base.save", "m.Right.save"}
    assert targets(built, "m.Right.save") == {"m.Base.save"}
    assert targets(built, "m.f") == {"m.Both", "m.Right.check"}
    assert targets(built, "m.Both", "inherits") == {"m.Left", "m.Right"}


def test_a_builtin_base_hides_a_later_one():
    built = graph("class M:\n def get(self): ...\nclass D(dict, M): ...\ndef f(): D().get()")
    assert targets(built, "m.f") == {"m.D"}


@given(st.data())
def test_methods_resolve_as_in_python(data):
    code, classes = "", {}
    for number in range(6):
        bases = data.draw(st.lists(st.sampled_from(sorted(classes)), unique=True, max_size=3)) if classes else []
        body = data.draw(st.sampled_from(["def run(self): ...", "pass"]))
        try:
            classes[f"C{number}"] = type(
                f"C{number}", tuple(map(classes.get, bases)), {} if body == "pass" else {"run": number}
            )
        except TypeError:
            continue
        code += f"class C{number}({', '.join(bases)}):\n {body}\n"
    built = graph(code)
    for name, real in classes.items():
        found = built.members(f"m.{name}").get("run")
        assert (found and found.id) == (f"m.C{real.run}.run" if hasattr(real, "run") else None)
