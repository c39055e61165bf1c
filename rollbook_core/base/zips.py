"""Reading a zip whose manifest says what it is and gives its members' checksums."""

import hashlib
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Annotated, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, Field, ValidationError

from rollbook_core.base.errors import Problem
from rollbook_core.base.limits import MB

MANIFEST = "manifest.json"

_UNREADABLE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError, OverflowError)

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Model = TypeVar("Model", bound=BaseModel)


class ListedZip:
    """`kind` is a word such as "export", and `refusal` makes the error for a sentence about a fault."""

    def __init__(self, file: IO[bytes], *, kind: str, refusal: Callable[[str], Problem], longest: int) -> None:
        self._kind, self._refusal, self._longest = kind, refusal, longest
        try:
            self._zip = ZipFile(file)
        except _UNREADABLE:
            raise refusal(f"This is not a zip file, or it is cut short. Copy the {kind} again.") from None
        # Unpacking a zip and packing its folder again puts everything one level down.
        manifests = [name for name in self.names() if name.rpartition("/")[2] == MANIFEST]
        self._folder = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)

    def __contains__(self, name: str) -> bool:
        return self._folder + name in self._zip.NameToInfo

    def names(self) -> list[str]:
        return self._zip.namelist()

    def open(self, name: str) -> IO[bytes]:
        try:
            return self._zip.open(self._folder + name)
        except KeyError:
            raise self._refusal(f"The zip has no {name}, so it is not a whole Rollbook {self._kind}.") from None

    def read_manifest(self, model: type[Model], version: int) -> Model:
        given = self.read_object(MANIFEST)
        if given.get("format") != f"rollbook-{self._kind}":
            raise self._refusal(f"This zip is not a Rollbook {self._kind}.")
        if given.get("version") != version:
            found = f"This {self._kind} has format version {given.get('version')}"
            raise self._refusal(f"{found}, and this Rollbook reads version {version}. Upgrade it first.")
        try:
            return model.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise self._refusal(f"{MANIFEST}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

    def read_object(self, name: str) -> dict[str, Any]:
        with self._unpacking(name), self.open(name) as file:
            text = file.read(self._longest)
        return self.parsed(text, name)

    def parsed(self, text: bytes, place: str) -> dict[str, Any]:
        if len(text) >= self._longest:
            raise self._refusal(f"{place} is longer than {self._longest // MB} MB.")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            raise self._refusal(f"{place} is not valid JSON in UTF-8.") from None
        if not isinstance(value, dict):
            raise self._refusal(f"{place} is not a JSON object.")
        return value

    def require_checksum(self, name: str, expected: str) -> None:
        with self._unpacking(name), self.open(name) as file:
            found = checksum(file)
        if found != expected:
            raise self._refusal(f"{name} does not match its checksum, so it was damaged or edited. It now has {found}.")

    @contextmanager
    def _unpacking(self, name: str) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE:
            raise self._refusal(f"{name} cannot be unpacked: the zip is damaged, or has a password.") from None


def checksum(file: IO[bytes]) -> str:
    content = hashlib.sha256()
    while piece := file.read(MB):
        content.update(piece)
    return content.hexdigest()
