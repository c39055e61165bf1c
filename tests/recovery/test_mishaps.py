"""In this process, so that things can go wrong at a chosen moment."""

import io
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connections

from rollbook.cli import startup
from rollbook.cli.startup import close_connections
from rollbook_core.base.storage import storage_failure
from rollbook_ops.backup.database import applied_migrations, owner_transaction, table_names
from rollbook_ops.backup.making import CannotBackUp, make_backup
from rollbook_ops.backup.reading import Backup, CannotRestore
from rollbook_ops.backup.restoring import remove_replaced_files, restore
from rollbook_ops.environment import home
from rollbook_ops.home import StartError
from tests.cast import Team, in_parallel
from tests.knowledge_app.library import Library
from tests.rollbook_ops.backup.zips import members_of, with_rows, zipped

SCHEMA = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT concat(conrelid::regclass, pg_get_constraintdef(oid)) FROM pg_constraint WHERE conrelid > 0
    UNION ALL SELECT concat(tablename, policyname, roles, qual) FROM pg_policies
    UNION ALL SELECT concat(tgname, tgenabled) FROM pg_trigger WHERE NOT tgisinternal
    UNION ALL SELECT concat(relname, relacl, relforcerowsecurity, reloptions) FROM pg_class
        WHERE relnamespace = 'public'::regnamespace
    ORDER BY 1
"""


def backed_up():
    file = io.BytesIO()
    make_backup(file)
    return file


def as_superuser(statement):
    with psycopg.connect(home.database_url_for("postgres"), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


def stored_files():
    return {path: path.read_bytes() for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}


def test_a_document_that_comes_and_goes_during_a_backup_leaves_no_row_without_its_file(team, monkeypatch):
    library, real_open = Library(team), default_storage.open
    first, added = library.send("First", "First"), []

    def meanwhile(name):
        """The first copy brings a second document, which goes just as the snapshot has named it."""
        if name.startswith(f"{team.tenant.id}/") and not added:
            added.extend(in_parallel(lambda title: library.send(title, title), ["Second"]))
        elif name.startswith(f"{team.tenant.id}/"):
            in_parallel(team.admin.delete, [f"/documents/{added[0]['id']}"])
        return real_open(name)

    monkeypatch.setattr(default_storage, "open", meanwhile)
    backup = Backup(backed_up())

    documents = backup.rows("knowledge_app_document").read().decode()
    assert (first["id"] in documents, added[0]["id"] in documents) == (True, False)
    assert backup.manifest.missing_files == []


def test_a_file_that_the_store_lost_is_reported(team):
    library = Library(team)
    document = library.send("Lost", "Lost")
    (path,) = library.stored_files()
    path.unlink()

    assert Backup(backed_up()).manifest.missing_files == [str(path.relative_to(settings.MEDIA_ROOT))]
    team.admin.delete(f"/documents/{document['id']}")


def test_a_user_who_would_see_no_rows_makes_no_backup(database):
    as_superuser("ALTER POLICY maintenance ON memory_app_memory TO postgres")
    try:
        with pytest.raises(CannotBackUp, match="hides the rows of memory_app_memory"):
            backed_up()
    finally:
        as_superuser("ALTER POLICY maintenance ON memory_app_memory TO rollbook")


def test_a_process_on_the_database_keeps_a_restore_from_starting(team, monkeypatch):
    monkeypatch.setattr(startup, "PATIENCE_SECONDS", 0)

    with pytest.raises(StartError, match="stop every web server"):
        startup.require_no_others()


def test_a_restore_that_fails_late_changes_nothing(team, monkeypatch):
    library = Library(team)
    documents = [library.send(title, title) for title in ("One", "Two")]
    members = members_of(backed_up())
    for document in documents:
        team.admin.delete(f"/documents/{document['id']}")
    team.admin.remember("Written after the backup.")
    files, real_save, saved = stored_files(), default_storage.save, []

    def fill_up(name, content):
        saved.append(name)
        # The first is the probe.
        if len(saved) == 3:
            raise storage_failure("is full")
        return real_save(name, content)

    orphans = with_rows(members, "tenants_identity", b"")
    with pytest.raises(CannotRestore, match=r"violates foreign key.*Nothing was changed"):
        restore(Backup(io.BytesIO(zipped(orphans))), home, replace=True)
    monkeypatch.setattr(default_storage, "save", fill_up)
    with pytest.raises(CannotRestore, match=r"is full.*Nothing was changed"):
        restore(Backup(io.BytesIO(zipped(members))), home, replace=True)

    assert stored_files() == files
    assert team.admin.recall("backup") == ["Written after the backup."]


def test_an_older_backup_replaces_newer_data_and_is_migrated(team):
    library = Library(team)
    waiting = library.send("Returns", "Refunds take ten days.")
    schema, files = as_superuser(SCHEMA), stored_files()
    call_command("migrate", "jobs", "0001", verbosity=0)
    backup = Backup(backed_up())
    call_command("migrate", verbosity=0)
    later = Team()
    Library(later).send("Later", "Later")
    library.stored_files()[0].write_bytes(b"damaged")
    with connections["owner"].cursor() as cursor:
        cursor.execute("CREATE TABLE memory_app_later (); CREATE TABLE operators_notes ()")
    close_connections()

    remove_replaced_files(backup, restore(backup, home, replace=True))
    with owner_transaction() as connection:
        assert applied_migrations(connection) == backup.manifest.migrations
        assert table_names(connection) & {"memory_app_later", "operators_notes"} == {"operators_notes"}
        connection.execute("DROP TABLE operators_notes")
    call_command("migrate", verbosity=0)

    assert as_superuser(SCHEMA) == schema
    assert stored_files() == files
    assert library.settled(waiting)["status"] == "ready"
    later.admin.get("/me", 401)
