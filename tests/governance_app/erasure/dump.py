"""Looking into every table, past row-level security, and into every stored file."""

import re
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


def ids_in(text):
    return set(re.findall(r"\b[a-z]+_[0-9a-v]{24}", text))


def rows_of(tenant):
    """All that the tenant has in the database, as one text."""
    with connections["owner"].cursor() as cursor:
        cursor.execute(
            "SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id' ORDER BY table_name"
        )
        rows = []
        for (table,) in cursor.fetchall():
            cursor.execute(f'SELECT t::text FROM "{table}" t WHERE tenant_id = %s ORDER BY 1', [tenant.id])
            rows += [f"{table} {row}" for (row,) in cursor.fetchall()]
    return "\n".join(rows)
