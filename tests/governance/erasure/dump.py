"""Looking for a word in every table, past row-level security, and in every stored file."""

import zipfile
from pathlib import Path

from django.conf import settings
from django.db import connections


def holders(word):
    """The tables and files that hold the word, in any letter case."""
    found = set()
    with connections["owner"].cursor() as cursor:
        for table in connections["owner"].introspection.table_names(cursor):
            cursor.execute(f'SELECT EXISTS (SELECT FROM "{table}" t WHERE t::text ILIKE %s)', [f"%{word}%"])
            found |= {table} if cursor.fetchone()[0] else set()
    for path in Path(settings.MEDIA_ROOT).rglob("*"):
        if word.lower() in path.name.lower() or (path.is_file() and word.lower().encode() in _content(path).lower()):
            found.add(f"files/{path.parent.name}")
    return found


def _content(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))
