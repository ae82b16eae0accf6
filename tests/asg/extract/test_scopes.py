"""Each program calls or reads exactly what Python would."""

import pytest

from tests.asg.graphs import dangling, graph, targets

HELPERS = "def a(): ...\ndef b(): ...\n"


@pytest.mark.parametrize(
    ("code", "called"),
    [
        ("def f(a): a()", ""),
        ("def f():\n a()\n a = 1", ""),
        ("def f(a=a): a()", "a"),
        ("def f(x):\n [a for a in x]\n a()", "a"),
        ("def f(x): [a() for a in x]", ""),
        ("def f(): [a for a in a()]", "a"),
        ("def f(x):\n [(a := y) for y in x]\n a()", ""),
        ("def f():\n global a\n a()\n a = None", "a"),
        ("def f():\n x = None\n def g():\n  nonlocal x\n  x = b\n g()\n x()", "b f.g"),
        ("def f(x):\n match x:\n  case [a, *_]: a()\n  case {'k': 1, **b}: b()", ""),
        ("def f(x):\n try: pass\n except Exception as a: a()\n with x as b: b()", ""),
        ("def f[a](): a()", ""),
        ("def f(): return lambda a: (a(), b())", "b"),
        ("def f(): return f'{a()!r:{b()}}'", "a b"),
        ("def f(): return [*a()]", "a"),
        ("async def f(): await a()", "a"),
        ("def f():\n x = a\n x = b\n x()", "b"),
        ("def f(c):\n x = a\n if c: x = b\n x()", "a b"),
        ("def f(c):\n x = a\n while c:\n  x()\n  x = b", "a b"),
        ("def f():\n x, y = a, b\n y()", "b"),
        ("def f(k): {'a': a, 'b': b}[k]()", "a b"),
        ("def f():\n for key in {'a': a}: key()", ""),
        ("def f():\n steps = []\n steps.append(a)\n for step in steps: step()", "a"),
    ],
)
def test_calls(code, called):
    built = graph(HELPERS + code)
    assert targets(built, "m.f") == {f"m.{name}" for name in called.split()}
    assert not built.dangling


def test_a_class_body_is_no_scope_for_its_methods_or_comprehensions():
    built = graph("""
        size = 1
        class C:
            size = size
            double = size * 2
            row = [size for _ in range(double)]
            def method(self):
                return size
    """)
    assert targets(built, "m.C.size", "reads") == {"m.size"}
    assert targets(built, "m.C.double", "reads") == {"m.C.size"}
    assert targets(built, "m.C.row", "reads") == {"m.size", "m.C.double"}
    assert targets(built, "m.C.method", "reads") == {"m.size"}


def test_type_parameters_and_aliases():
    code = "type Pair[T] = tuple[T, T]\nclass Box[T: int, *Ts]:\n    def get[U](self, u: U) -> Pair[T]: ...\nT"
    assert dangling(code) == [("name", "T", None)]
    assert targets(graph(code), "m.Box.get", "reads") == {"m.Pair"}


def test_defaults_and_decorators_are_called_by_the_scope_around():
    built = graph(HELPERS + "@a\ndef f(x=b()): ...")
    assert (targets(built, "m"), targets(built, "m.f")) == ({"m.a", "m.b"}, set())
    assert targets(built, "m.a", "decorates") == {"m.f"}
