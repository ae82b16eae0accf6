"""The user's cache of models. A model is fetched once, and used from then on without the network."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from msgspec import Struct

from regraft.errors import RegraftError

DEFAULT = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
Notify = Callable[[str], None]
# Projectors, draft heads and calibration data, which load and cannot answer.
_BESIDE_THE_MODEL = re.compile(
    r"(mtp|draft)[-_.]|.*(mmproj|eagle\d|dflash|imatrix\.gguf|[-_.]draft[-_.])", re.IGNORECASE
)
_LOCK, _STAGING = ".regraft-lock", ".partial"


class ModelFile(Struct, frozen=True):
    name: str
    # The first part, if the model is split.
    path: Path


def models_folder() -> Path:
    return Path(os.environ.get("REGRAFT_MODELS") or platformdirs.user_cache_path("regraft") / "models").absolute()


def cached(spec: str) -> ModelFile | None:
    first = min(_folder(spec).glob("*.gguf"), default=None)
    return ModelFile(spec, first) if first else None


def cached_default() -> ModelFile | None:
    return cached(DEFAULT) or cached(FALLBACK)


def fetch_default(notify: Notify) -> ModelFile:
    found = cached_default()
    if found and found.name == FALLBACK:
        notify(f"Using {FALLBACK}, as the hub refused the default before. To ask again: --model {DEFAULT}")
    if found:
        return found
    from regraft.reflect.model.hub import Refused

    try:
        return fetch(DEFAULT, notify)
    except Refused as refusal:
        notify(f"Hugging Face refused {DEFAULT} ({refusal.status}), so {FALLBACK} is used instead.")
        return fetch(FALLBACK, notify)


def fetch(spec: str, notify: Notify) -> ModelFile:
    """`spec` is a Hugging Face repo, with `:QUANTISATION` after it to choose among its GGUF files."""
    if found := cached(spec):
        return found
    from filelock import FileLock

    folder = _folder(spec)
    # Kept after a failure, so that the download goes on from there. The model appears by one rename.
    staging = folder.with_name(folder.name + _STAGING)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(folder.name + _LOCK)):
            if not cached(spec):
                ready = _gather(spec, staging, notify)
                ready.rename(folder)
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise RegraftError(f"Cannot store {spec} in {folder.parent} ({error.strerror or error}).") from error
    return ModelFile(spec, min(folder.glob("*.gguf")))


def remove_cached() -> int:
    """Removes the models that regraft fetched, and unfinished downloads. Returns how many bytes they held."""
    freed = 0
    # Each has a lock file beside it, which tells it from what the user keeps in the same folder.
    for lock in models_folder().glob(f"*{_LOCK}"):
        name = lock.name.removesuffix(_LOCK)
        for folder in (lock.with_name(name), lock.with_name(name + _STAGING)):
            if folder.is_dir() and not folder.is_symlink():
                freed += sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
                shutil.rmtree(folder)
    return freed


def _folder(spec: str) -> Path:
    return models_folder() / re.sub("[/:]", "--", spec)


def _gather(spec: str, staging: Path, notify: Notify) -> Path:
    """A folder that holds the model's GGUF files and nothing else."""
    from regraft.reflect.model import convert, hub

    repo, _, quantisation = spec.partition(":")
    names = hub.cached_files(repo)
    if not _is_whole(gguf_parts(names, quantisation)):
        names = hub.list_files(repo)
    if parts := gguf_parts(names, quantisation):
        notify(f"Downloading {spec}, once, to {models_folder()}.")
        for part in parts:
            hub.download(repo, part, staging)
        return staging
    if quantisation or not set(convert.CHECKPOINT) <= set(names):
        raise RegraftError(f"{spec} names no GGUF file on Hugging Face: choose a repo whose name ends in -GGUF.")
    convert.check(repo, hub.download(repo, "config.json", staging))
    notify(f"Downloading {spec} and converting it to 4 bits, once, in {models_folder()}. This takes minutes.")
    for name in convert.CHECKPOINT:
        hub.download(repo, name, staging)
    return convert.to_gguf(staging, repo.rpartition("/")[2]).parent


def _is_whole(parts: list[str]) -> bool:
    split = re.search(r"-of-(\d{5})", parts[0]) if parts else None
    return len(parts) == (int(split[1]) if split else 1)


def gguf_parts(names: list[str], quantisation: str) -> list[str]:
    """The files of one model: the asked quantisation, else the one that suits a laptop best; whole before split."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and not _BESIDE_THE_MODEL.match(name.rpartition("/")[2]):
            models.setdefault(re.sub(r"-\d{5}-of-", "-of-", name), []).append(name)
    for wanted in [quantisation] if quantisation else ["q4_k_m", "q4", "q5", "q6", "q8", ""]:
        if matching := [parts for name, parts in models.items() if wanted.lower() in name.lower()]:
            return min(matching, key=lambda parts: (len(parts), len(parts[0])))
    return []
