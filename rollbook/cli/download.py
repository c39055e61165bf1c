"""`rollbook download`."""

import click

from rollbook.cli import startup
from rollbook.cli.console import step
from rollbook.home import cache_folder


@click.command()
def download() -> None:
    """Fetch the servers and the model ahead of time.

    After this no command needs the network, which suits an image or a machine that will be offline.
    """
    startup.download_servers()
    startup.set_up_django()
    with step("Fetching the embedding model"):
        startup.download_model()
    click.echo(f"Everything is in {cache_folder()}.")
