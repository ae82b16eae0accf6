"""Downloads from Hugging Face that go on where an earlier run broke off."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from regraft.errors import RegraftError


class Refused(RegraftError):
    """The hub answered, and will not serve this repo."""

    def __init__(self, repo: str, status: int) -> None:
        super().__init__(f"Hugging Face refused {repo} ({status}): check the name, and set HF_TOKEN if it is gated.")
        self.status = status


def list_files(repo: str) -> list[str]:
    with _explained(repo):
        return [file.rfilename for file in huggingface_hub.model_info(repo, timeout=30).siblings or ()]


def cached_files(repo: str) -> list[str]:
    """Those that Hugging Face's own cache has of the repo's main branch."""
    try:
        snapshot = Path(huggingface_hub.snapshot_download(repo, local_files_only=True, allow_patterns="*.gguf"))
    except FileNotFoundError:
        return []
    return [file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*") if file.is_file()]


def download(repo: str, name: str, folder: Path) -> Path:
    target = folder / PurePosixPath(name).name
    folder.mkdir(parents=True, exist_ok=True)
    if target.exists():
        return target
    part = target.with_name(target.name + ".part")
    if isinstance(known := huggingface_hub.try_to_load_from_cache(repo, name), str):
        with suppress(OSError):  # the hub's own cache may be on another disk
            target.hardlink_to(Path(known).resolve())
            return target
        shutil.copyfile(known, part)
    else:
        _resume(repo, name, part)
    return part.replace(target)


def _resume(repo: str, name: str, part: Path) -> None:
    """hf_hub_download throws a partial file away when its process ends, so this keeps one itself."""
    url = huggingface_hub.hf_hub_url(repo, name)
    with part.open("a+b") as file:
        with _explained(repo):
            remote = huggingface_hub.get_hf_file_metadata(url)
            have = file.tell() if file.tell() <= (remote.size or 0) else 0
            file.truncate(have)
            headers = build_hf_headers()
            http_get(url, file, resume_size=have, headers=headers, expected_size=remote.size, displayed_filename=name)
        file.seek(0)
        # A large file's ETag is its SHA-256.
        sound = len(remote.etag or "") != 64 or hashlib.file_digest(file, "sha256").hexdigest() == remote.etag
    if not sound:
        part.unlink()
        raise RegraftError(f"{name} of {repo} arrived damaged: run again to download it afresh.")


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the network errors' classes differ between releases of the hub's client
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404, 451):
            raise Refused(repo, error.response.status_code) from error
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise RegraftError(
            f"Cannot download {repo} ({cause}): run again to go on, or give --model a GGUF file or none."
        ) from error
