import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from rollbook_core.base.storage import FULL, storage_failure


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DiskStorage(FileSystemStorage):
    def _save(self, name: str, content: "File[Any]") -> str:
        with _explained(missing_is_usual=False):
            try:
                name = super()._save(name, content)  # type: ignore[misc]
                # The row that names the file survives a power cut, so the file and the way to it must too.
                for part in (name, *Path(name).parents):
                    sync(Path(self.path(str(part))))
            except OSError:
                with suppress(OSError):
                    Path(self.path(name)).unlink()
                raise
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        with _explained():
            return super()._open(name, mode)  # type: ignore[misc,no-any-return]

    def delete(self, name: str) -> None:
        with _explained():
            super().delete(name)

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        with _explained():
            return super().listdir(path)


@contextmanager
def _explained(*, missing_is_usual: bool = True) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if missing_is_usual and isinstance(error, FileNotFoundError):
            raise
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise storage_failure(FULL if full else f"cannot be used ({error.strerror or 'not a folder'})") from error
