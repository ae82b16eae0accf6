"""Jinja escapes what it writes, and the viewer's script sets only text."""

from importlib.resources import files

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from regraft.reflect.report.html.picture import Picture
from regraft.reflect.report.text import counted, diff_role, shown


def render(template: str, picture: Picture, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"counted": counted, "diff_role": diff_role}
    environment.globals |= {"inline": _inline}
    ids = {shape.id for shape in picture.nodes}
    return environment.get_template(template).render(picture=msgspec.to_builtins(picture), ids=ids, **values)


def _inline(path: str) -> Markup:
    return Markup(files(__package__).joinpath(path).read_text(encoding="utf-8"))


def _printable(value: object) -> object:
    return shown(value).plain if type(value) is str else value
