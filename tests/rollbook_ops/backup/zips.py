"""Backups as dictionaries of members, to damage and to edit."""

import hashlib
import io
import json
import zipfile


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def manifest_of(members):
    return json.loads(members["manifest.json"])


def with_manifest(members, **values):
    return members | {"manifest.json": json.dumps(manifest_of(members) | values).encode()}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def with_rows(members, table, rows, **values):
    """With the manifest put right, as by someone who edits a backup on purpose."""
    tables = manifest_of(members)["tables"]
    tables[table] |= {"sha256": sha256(rows), "rows": rows.count(b"\n"), **values}
    return with_manifest(members, tables=tables) | {f"tables/{table}.copy": rows}
