"""`rollbook serve`: everything, in the foreground."""

import os
import shlex
import shutil
import sys
from contextlib import ExitStack, suppress

import click

from rollbook.cli import startup
from rollbook.cli.console import notice, step
from rollbook.cli.roles import announce_address, host_option, log_by_default, port_option
from rollbook.cli.tenant import show_new_tenant
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.child import Child, wait_until
from rollbook_ops.embedded.supervisor import Role, sole_server, stop_together, supervise
from rollbook_ops.home import Home, StartError

FIRST_TENANT = "default"
WEB_START_SECONDS = 180


@click.command()
@host_option
@port_option
@click.option("--demo", is_flag=True, help="Add a tenant with sample data, once, and print a link to it.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run everything: database, queue, jobs and web server.

    The first run downloads what it needs and makes a tenant. Ctrl-C stops it all.
    """
    home = Home.from_environment()
    startup.interrupt_on_signals()
    # A line for each request would push the link and the key off the screen.
    log_by_default("WARNING")
    with suppress(KeyboardInterrupt), sole_server(home), ExitStack() as stack:
        # The web server of a killed run may still hold the port.
        Child(home, "web").stop()
        address = ListenAddress.free(host, port)
        announce_address(address)
        home.record_base_url(os.environ["ROLLBOOK_BASE_URL"])

        servers = stack.enter_context(startup.running_django(home, broker=True))
        from dashboard_app.demo.tenant import demo_link, find_demo
        from rollbook_core.tenants.models import Tenant
        from team_app.services import create_tenant

        _prepare(home)
        demo_url = None
        if demo:
            with step("Preparing the demo"):
                demo_url = demo_link()
        sample = find_demo()
        oldest = Tenant.objects.exclude(id=sample.id if sample else 0).order_by("id").first()

        web = Role(home, "web", "--host", address.host, "--port", str(address.port))
        roles = [web, Role(home, "worker"), Role(home, "scheduler")]
        stack.callback(_stop, roles)
        _start(home, roles, web, address)

        click.echo(f"\nRollbook is running at {home.base_url}, with its data in {home.path}. Ctrl-C stops it.\n")
        if demo_url:
            click.echo(f"Open the demo (works once, within a day):\n    {demo_url}\n")
        # Made last, so that a start that fails cannot swallow the only showing of the key.
        if oldest is None:
            show_new_tenant(create_tenant(name=FIRST_TENANT))
        else:
            click.echo(f"For a new sign-in link: {_own_command()} tenant login {shlex.quote(oldest.name)}\n")
        startup.close_connections()
        supervise([*servers, *roles], notice)


def _prepare(home: Home) -> None:
    with step("Preparing the database"):
        startup.migrate(home)
        startup.require_fit_database()
    startup.download_model()


def _start(home: Home, roles: list[Role], web: Role, address: ListenAddress) -> None:
    # With these set, the children leave the embedded servers to this process.
    os.environ["DATABASE_URL"] = os.environ.get("DATABASE_URL") or home.database_url
    os.environ["REDIS_URL"] = os.environ.get("REDIS_URL") or home.redis_url
    for role in roles:
        role.start()
    with step("Starting the web server"):
        if not (wait_until(lambda: not web.running() or address.answers(), WEB_START_SECONDS) and web.running()):
            raise StartError("The web server did not start: the lines above say why.")


def _stop(roles: list[Role]) -> None:
    try:
        notice("Stopping...")
    finally:  # A closed terminal cannot be written to.
        stop_together(roles)


def _own_command() -> str:
    """How to run this program again. After `make run` it is not on PATH."""
    script = sys.argv[0]
    if script.endswith("__main__.py"):
        return f"{shlex.quote(sys.executable)} -m rollbook"
    return "rollbook" if shutil.which("rollbook") == script else shlex.quote(script)
