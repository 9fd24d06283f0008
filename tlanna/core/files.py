"""Files that a reader sees whole or not at all, and that load without pickle."""

import io
import json
import os
import platform
import re
import secrets
import struct
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import psutil

from tlanna.errors import InputError

_DRAFT = re.compile(r"\.draft-(?P<host>[0-9a-f]{8})-(?P<pid>\d+)-[0-9a-f]{12}(\.\w+)?")
ABANDONED_SECONDS = 600  # after its last change, a draft of another machine's
_ZIP_END = struct.Struct("<4s6xH10x")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` once the block has written it without error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{_host()}-{os.getpid()}-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def clear_drafts(directory: Path) -> None:
    """Remove what killed writers left, at any depth."""
    for path in directory.rglob(".draft-*"):
        if not (writer := _DRAFT.fullmatch(path.name)):
            continue
        with suppress(OSError):  # its writer has just finished
            if writer["host"] == _host():
                abandoned = not _is_alive(int(writer["pid"]))
            else:
                abandoned = time.time() - path.stat().st_mtime > ABANDONED_SECONDS
            if abandoned:
                path.unlink()


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error


def write_arrays(path: Path, arrays: Mapping[str, Any], compress: bool = False) -> None:
    save = np.savez_compressed if compress else np.savez
    with replacing(path) as draft, draft.open("wb") as file:
        save(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        try:
            # np.load would stop reading where a header says, which may be before the checksum is due.
            with zipfile.ZipFile(file) as archive:
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                    for name in archive.namelist()
                }
            if not arrays or _lists_too_few(file, arrays):
                raise ValueError("its contents do not match its index")
        except Exception as error:  # a wrong byte can bring zipfile and NumPy to raise nearly anything
            raise InputError(f"{path} is cut short or is not an .npz file of arrays ({error})") from error
    return arrays


def _lists_too_few(file: BinaryIO, names: Sized) -> bool:
    """A wrong length or name in a zip file's index hides entries. Its last bytes count them."""
    file.seek(-_ZIP_END.size, os.SEEK_END)
    signature, entries = _ZIP_END.unpack(file.read())
    return signature == b"PK\5\6" and len(names) < entries


def arrays_if_whole(path: Path) -> dict[str, np.ndarray] | None:
    """None for a file that is lost or damaged, where the caller can compute it again."""
    try:
        return read_arrays(path)
    except (FileNotFoundError, InputError):
        return None


class Autosave:
    """Says when unfinished work is due to be saved again."""

    def __init__(self, stretch: float = 1) -> None:
        self._seconds = float(os.environ.get("TLANNA_SAVE_SECONDS", 45 * stretch))
        self._last = time.monotonic()

    @contextmanager
    def if_due(self) -> Iterator[bool]:
        """The clock restarts after the block, so that a slow save is not followed at once by the next."""
        due = time.monotonic() - self._last >= self._seconds
        yield due
        if due:
            self._last = time.monotonic()
