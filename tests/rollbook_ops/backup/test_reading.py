"""What a restore makes of a file before it touches anything. tests/recovery has the rest."""

import codecs
import io
import zipfile

import pytest
from django.db import connections

from rollbook_ops.backup.database import applied_migrations, model_tables, owner_transaction, table_names
from rollbook_ops.backup.reading import Backup, CannotRestore
from rollbook_ops.backup.restoring import require_known_version
from rollbook_ops.private_files import replacing
from tests.compatibility.make import RELEASES
from tests.rollbook_ops.backup.zips import manifest_of, members_of, sha256, with_manifest, zipped

RELEASE = max(RELEASES.iterdir())
WHOLE = (RELEASE / "backup.zip").read_bytes()
MEMBERS = members_of(RELEASE / "backup.zip")
MEMORIES = "tables/memory_app_memory.copy"
FILE = next(name for name in MEMBERS if name.startswith("files/"))


def opened(content):
    backup = Backup(io.BytesIO(content))
    require_known_version(backup)
    return backup


def without(name):
    return zipped({each: content for each, content in MEMBERS.items() if each != name})


def listing_file(name):
    return zipped(with_manifest(MEMBERS, files={name: sha256(b"x")}))


def with_keys(text):
    return zipped(with_manifest(MEMBERS, keys_sha256=sha256(text)) | {"keys.json": text})


NEWER = [*manifest_of(MEMBERS)["migrations"], ["memory_app", "9999_later"]]
REFUSED = {
    "empty": (lambda: b"", "not a zip file"),
    "an error page": (lambda: b"<html>Access denied</html>", "not a zip file"),
    "cut in half": (lambda: WHOLE[: len(WHOLE) // 2], "cut short"),
    "its last bytes lost": (lambda: WHOLE[:-30], "cut short"),
    "its start lost": (lambda: WHOLE[200:], "damaged"),
    "sent as text": (lambda: WHOLE.replace(b"\n", b"\r\n"), "cut short|damaged"),
    "an export": ((RELEASE / "export.zip").read_bytes, "rollbook import"),
    "another zip": (lambda: zipped({"a.txt": b"a"}), "no manifest.json"),
    "a table gone": (lambda: without(MEMORIES), f"no {MEMORIES}"),
    "a file gone": (lambda: without(FILE), f"no {FILE}"),
    "the keys gone": (lambda: without("keys.json"), "no keys.json"),
    "a row added": (lambda: zipped(MEMBERS | {MEMORIES: MEMBERS[MEMORIES] + b"\n"}), "does not match its checksum"),
    "a file edited": (lambda: zipped(MEMBERS | {FILE: b"other"}), "does not match its checksum"),
    "no keys in the keys": (lambda: with_keys(b'{"ROLLBOOK_SECRET_KEY": 1}'), "lacks one of the server's keys"),
    "a manifest cut short": (lambda: zipped(MEMBERS | {"manifest.json": b'{"format":'}), "not valid JSON"),
    "a member above it": (lambda: zipped(MEMBERS | {"files/../../x": b"x"}), "leads outside"),
    "an absolute member": (lambda: zipped(MEMBERS | {"/etc/x": b"x"}), "leads outside"),
    "a Windows member": (lambda: zipped(MEMBERS | {"..\\x": b"x"}), "leads outside"),
    "a file above the store": (lambda: listing_file("../secrets/audit"), "manifest.json: files"),
    "an absolute file": (lambda: listing_file("/1/documents/x"), "manifest.json: files"),
    "SQL as a table": (lambda: zipped(with_manifest(MEMBERS, tables={'x"; --': {}})), "manifest.json: tables"),
    "a newer format": (lambda: zipped(with_manifest(MEMBERS, version=2)), "format version 2.*Upgrade"),
    "newer tables": (lambda: zipped(with_manifest(MEMBERS, migrations=NEWER)), "memory_app.9999_later.*Upgrade"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(name):
    make, cause = REFUSED[name]
    with pytest.raises(CannotRestore, match=f"({cause}).* Nothing was changed.$"):
        opened(make())


def test_a_flipped_byte_is_refused_or_changes_nothing():
    whole, refused = Backup(io.BytesIO(WHOLE)), 0
    # The last few thousand bytes are the zip's directory.
    for place in [*range(0, len(WHOLE), 9_001), *range(len(WHOLE) - 600, len(WHOLE), 11)]:
        damaged = bytearray(WHOLE)
        damaged[place] ^= 0x55
        try:
            backup = Backup(io.BytesIO(damaged))
        except CannotRestore:
            refused += 1
        else:
            assert (backup.manifest, backup.keys) == (whole.manifest, whole.keys)
    assert refused > 30


def test_a_backup_that_was_unpacked_looked_at_and_packed_again_is_taken():
    saved_on_windows = codecs.BOM_UTF8 + MEMBERS["manifest.json"].replace(b"\n", b"\r\n")
    members = {f"backup/{name}": content for name, content in (MEMBERS | {"manifest.json": saved_on_windows}).items()}

    backup = opened(zipped({"__MACOSX/._backup": b"", "backup/.DS_Store": b"", **members}, zipfile.ZIP_DEFLATED))

    assert backup.manifest == opened(WHOLE).manifest
    assert backup.rows("memory_app_memory").read() == MEMBERS[MEMORIES]


def test_a_backup_takes_every_table_that_holds_data(database):
    """If this fails, give the new table a model."""
    with owner_transaction() as connection:
        left_out = table_names(connection) - set(model_tables(applied_migrations(connection)))
    connections["owner"].close()

    assert left_out == {"django_migrations", "rollbook_cache"}


def test_a_write_that_is_cut_off_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def write(content, *, interrupted):
        with replacing(tmp_path / "backup.zip") as file:
            file.write(content)
            if interrupted:
                raise KeyboardInterrupt

    write(b"earlier", interrupted=False)
    with pytest.raises(KeyboardInterrupt):
        write(b"half", interrupted=True)

    assert [(path.read_bytes(), path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [(b"earlier", 0o600)]
