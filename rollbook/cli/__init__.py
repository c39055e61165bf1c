"""The `rollbook` command. To add to it, write a module with a click command and list that below.

These modules load before Django is set up, so they import models and services inside their functions.
"""

from typing import Any

import click
from django.core.exceptions import ImproperlyConfigured

from rollbook.cli import adopt, archive, backup, doctor, ingest, keys, manage, roles, serve, tenant
from rollbook_core.base.errors import Problem
from rollbook_ops.home import StartError


class Commands(click.Group):
    """Shows a failure that the user can mend as its one sentence, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (StartError, Problem, ImproperlyConfigured) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=Commands,
    commands=[
        serve.serve,
        tenant.tenant,
        ingest.ingest,
        adopt.adopt,
        archive.export,
        archive.import_file,
        archive.verify,
        backup.backup,
        backup.restore,
        keys.keys,
        roles.web,
        roles.worker,
        roles.scheduler,
        doctor.doctor,
        manage.manage,
        manage.download,
    ],
)
@click.version_option(package_name="rollbook")
def main() -> None:
    """Shared memory for teams of AI agents.

    State lives in ROLLBOOK_HOME. DATABASE_URL and REDIS_URL replace the embedded servers.
    """
