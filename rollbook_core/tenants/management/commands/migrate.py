from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.core.management.commands import migrate
from django.db import connections

from rollbook_core.tenants.isolation import OWNER, prepare_database, secure_schema


class Command(migrate.Command):
    help = "Update the database's schema as the owner role, then put every tenant table under row-level security."

    def get_check_kwargs(self, options: Any) -> Any:
        return {"databases": [OWNER]}

    def handle(self, *args: Any, **options: Any) -> None:
        options["database"] = OWNER
        if options["plan"] or options["check_unapplied"]:
            super().handle(*args, **options)
            return
        try:
            prepare_database()
        except ImproperlyConfigured as error:
            raise CommandError(error) from error
        super().handle(*args, **options)
        call_command("createcachetable", database=OWNER, verbosity=0)
        secure_schema()
        connections[OWNER].close()
