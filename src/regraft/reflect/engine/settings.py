"""What the user asked of a run, from the command line and from `[tool.regraft]` in pyproject.toml."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from regraft.errors import RegraftError
from regraft.sandbox.policy import Policy

Strategy = Literal["graph", "linear", "resample"]
Proposer = Literal["structural", "missing", "search", "branch", "rewrite", "linear", "resample"]

# A repo may be a stranger's, so it has no say in the interpreter, the sandbox or where code is sent.
_REPO_KEYS = ("hint", "max-answers", "max-seconds", "max-tokens", "model", "pytest-args", "seed", "strategy")


class Settings(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    python: str | None = None
    pytest_args: tuple[str, ...] = ()
    # None is the default model, and "none" is no model.
    model: str | None = None
    model_name: str | None = None
    strategy: Strategy = "graph"
    without: tuple[Proposer, ...] = ()
    max_seconds: Annotated[float, Meta(gt=0, le=1e9)] = 300
    max_tokens: Annotated[int, Meta(ge=0)] = 100_000
    max_answers: Annotated[int, Meta(ge=0)] = 24
    hint: str = ""
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    policy: Policy = Policy()


def amended(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """The settings with the options that are not None, checked. A model file is remembered wherever it is resumed."""
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    if isinstance(model := given.get("model"), str) and model != "none" and Path(model).is_file():
        given["model"] = str(Path(model).absolute())
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | msgspec.to_builtins(given), Settings)
    except msgspec.ValidationError as error:
        raise RegraftError(f"A setting is wrong: {str(error).replace('`$.', '`')}.") from None


def repo_settings(repo: Path) -> Settings:
    path = repo / "pyproject.toml"
    if not path.is_file():
        return Settings()
    try:
        table = dict(tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool", {}).get("regraft", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise RegraftError(f"{path} cannot be read as UTF-8 TOML with a [tool.regraft] table: {error}.") from None
    if unknown := sorted(table.keys() - _REPO_KEYS):
        raise RegraftError(f"[tool.regraft] in {path} cannot set {unknown[0]!r}; it takes {', '.join(_REPO_KEYS)}.")
    model = str(table.get("model", ""))
    if "://" in model:
        raise RegraftError(f"'model' in {path} names a server, which only --model on the command line may do.")
    if model not in ("", "none") and (repo / model).is_file():
        table["model"] = str(repo / model)
    return amended(Settings(), table)
