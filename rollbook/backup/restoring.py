"""Restoring a backup. The database's commit decides it: a failure before that leaves everything as it was."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

import psycopg
from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage

from rollbook.backup.database import (
    Connection,
    applied_migrations,
    first_line,
    owner_transaction,
    table_names,
    unknown_among,
)
from rollbook.backup.loading import replace_tables
from rollbook.backup.reading import Backup, CannotRestore
from rollbook.home import Home
from rollbook.keys import given_keys, keep_keys, set_keys_aside
from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_core.base.storage import StorageUnavailable, names_below, try_storage
from rollbook_core.base.zips import checksum
from rollbook_core.tenants.isolation import prepare_database

Step = Callable[[str], AbstractContextManager[object]]


def require_known_version(backup: Backup) -> None:
    if unknown := unknown_among(backup.manifest.migrations):
        raise CannotRestore(
            f"A newer Rollbook ({backup.manifest.release}) made this backup, with the migration {unknown}, "
            "which this one lacks. Upgrade first."
        )


def restore(backup: Backup, home: Home, *, replace: bool = False, step: Step = nullcontext) -> list[int]:
    """Leaves the tables as old as the backup's, for the caller to migrate. Returns the tenants that it replaced."""
    require_known_version(backup)
    with owner_transaction() as connection:
        replaced = _present_tenants(connection)
    if replaced and not replace:
        raise CannotRestore(
            f"This database is in use, with {len(replaced):,} {'tenant' if len(replaced) == 1 else 'tenants'}. "
            "Restore to a new ROLLBOOK_HOME or database, or pass --replace to lose what it holds."
        )
    _require_given_keys(backup)
    try:
        try_storage()
        prepare_database()
        with ExitStack() as undo, owner_transaction() as connection:
            with step("Loading the tables"):
                replace_tables(connection, backup)
            with step("Storing the files"):
                _store_files(backup, undo)
            # Whichever data a crash leaves, its keys are there.
            for purpose in _kept_in_the_home():
                if not set(held_keys(purpose)) <= set(backup.keys[purpose]):
                    set_keys_aside(purpose, home)
                undo.callback(keep_keys, purpose, held_keys(purpose), home)
                keep_keys(purpose, list(dict.fromkeys(held_keys(purpose) + backup.keys[purpose])), home)
            # A commit that fails to answer may still have happened, so nothing is taken back from here on.
            undo.pop_all()
    except StorageUnavailable as error:
        raise CannotRestore(error.detail) from error
    except (psycopg.DataError, psycopg.IntegrityError) as error:
        raise CannotRestore(f"The database refused the backup ({first_line(error)}).") from error
    for purpose in _kept_in_the_home():
        keep_keys(purpose, backup.keys[purpose], home)
    return replaced


def remove_replaced_files(backup: Backup, tenants: Iterable[int]) -> None:
    """No row names them any more, so neither a deletion nor an erasure would ever find them."""
    for tenant in tenants:
        for name in names_below(str(tenant)):
            if name not in backup.manifest.files:
                default_storage.delete(name)


def _present_tenants(connection: Connection) -> list[int]:
    if "tenants_tenant" in table_names(connection):
        return [tenant for (tenant,) in connection.execute("SELECT id FROM tenants_tenant")]
    ours = {app.label for app in apps.get_app_configs()}
    if other := min({app for app, _ in applied_migrations(connection)} - ours, default=None):
        raise CannotRestore(f"This database is another program's, with an app named {other}: check DATABASE_URL.")
    return []


def _kept_in_the_home() -> list[Purpose]:
    return [purpose for purpose in Purpose if not given_keys(purpose)]


def _require_given_keys(backup: Backup) -> None:
    """The environment's keys win over the home's, so they must include the backup's."""
    for purpose in Purpose:
        given = given_keys(purpose)
        if given and (lacking := [key for key in backup.keys[purpose] if key not in given]):
            raise CannotRestore(
                f"The backup needs the {purpose} key {fingerprint(lacking[0])}, and {purpose.variable} is set "
                "without it. `rollbook keys show --backup FILE` prints the backup's keys."
            )


def _store_files(backup: Backup, undo: ExitStack) -> None:
    """Names are random and never reused, so a file of the same name is the same file, or a damaged copy."""
    for name, sha256 in backup.manifest.files.items():
        try:
            with default_storage.open(name) as present:
                if checksum(present) == sha256:
                    continue
            default_storage.delete(name)
        except FileNotFoundError:
            undo.callback(_take_back, name)
        with backup.file(name) as content:
            default_storage.save(name, File(content))


def _take_back(name: str) -> None:
    with suppress(StorageUnavailable):
        default_storage.delete(name)
