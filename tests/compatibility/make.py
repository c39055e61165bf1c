"""Makes the files that later versions must keep opening: `make compatibility-files`, once for each release.

The data is the demo's. Beside its backup and its export goes what the API answered at the time.
"""

import json
import logging
import os
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import django

RELEASES = Path(__file__).parent / "releases"
PROVIDER_KEY = "sk-throwaway-provider-key"
# Nothing listens there, and a provider that is not the default is never called.
PROVIDER_HOST = "127.0.0.1:9"
NEVER = datetime(2999, 1, 1, tzinfo=UTC)


def fill():
    """The demo, and what it has none of."""
    from dashboard_app.demo.tenant import demo_link, find_demo
    from memory_app.models import Session
    from rollbook_core.audit.sealing import seal_tenant
    from rollbook_core.tenants.actors import system_actor
    from team_app.services.agents import AgentSettings, create_agent
    from tests.cast import Api, Team

    demo_link()
    system = system_actor(find_demo())
    api = Api(create_agent(actor=system, name="throwaway", settings=AgentSettings(admin=True)).secret)
    for tea in ("green", "oolong"):
        value = {"text": f"Ann drinks {tea} tea", "cups": 2.5, "notes": [None, "tab\t, line\n, slash\\"]}
        api.put("/store/items", {"namespace": ["shared", "ann"], "key": "drink", "value": value})
    api.remember("A note to self.", private=True, metadata={"n": 1}, expires_at=NEVER.isoformat())
    api.post("/entities/customer/m-okafor/merge", {"into": "customer/marcus-okafor", "override": "The same man."})
    api.post("/collections/handbook/documents", {"title": "Returns and refunds", "text": "Refunds take 12 days."})
    provider = {"kind": "chat", "base_url": f"http://{PROVIDER_HOST}/v1", "model": "m", "default": False}
    api.put("/providers/spare", provider | {"api_key": PROVIDER_KEY})
    Team.run_jobs(system)
    with system.transaction():
        Session.objects.update(expires_at=NEVER)
    seal_tenant(system.tenant.id)
    return api


def read_everything(api):
    """Each answer by its path."""
    answers = {}

    def read(path):
        answers[path] = api.get(path)
        assert not answers[path].get("next"), path
        return answers[path].get("results")

    for status in ("active", "superseded", "archived", "forgotten"):
        for memory in read(f"/memories?status={status}&limit=500"):
            read(f"/memories/{memory['id']}/history")
    for entity in read("/entities?limit=500"):
        read(f"/entities/{entity['type']}/{entity['key']}/history")
    for collection in read("/collections"):
        for document in read(f"/collections/{collection['name']}/documents"):
            read(f"/documents/{document['id']}/chunks")
    for session in read("/sessions?scope=/support"):
        read(f"/sessions/{session['id']}?scope={session['scope']}")
        read(f"/sessions/{session['id']}/messages?scope={session['scope']}")
    for path in ("/entities/customer/m-okafor", "/entity-types", "/proposals", "/providers", "/agents", "/scopes"):
        read(path)
    read("/store/items?namespace=shared.ann&key=drink")
    return answers


def write_release(folder):
    from governance_app.archive.exporting import export_tenant
    from rollbook_core.tenants.actors import system_actor
    from rollbook_ops.backup.making import make_backup

    api = fill()
    answers = read_everything(api)
    documents = [each["id"] for path in answers if path.endswith("/documents") for each in answers[path]["results"]]
    contents = {
        "api_key": api.key,
        "head": api.get("/audit/verify")["head"],
        "files": {id: api.send("GET", f"/documents/{id}/file").getvalue().decode() for id in documents},
        "events": api.all("/audit", limit=500),
        "answers": answers,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "contents.json").write_text(json.dumps(contents, ensure_ascii=False, separators=(",", ":")) + "\n")
    with (folder / "backup.zip").open("wb") as file:
        make_backup(file)
    with (folder / "export.zip").open("wb") as file:
        export_tenant(actor=system_actor(api.actor.tenant), file=file)


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command

    from rollbook.cli.startup import close_connections
    from rollbook_core.base.keys import Purpose, hold_keys
    from rollbook_core.tenants.keyring import require_keys
    from rollbook_ops.embedded.postgres import running_postgres
    from rollbook_ops.environment import home

    # No broker runs here, and the jobs are run by hand.
    logging.disable(logging.WARNING)
    for purpose in Purpose:
        hold_keys(purpose, [f"throwaway-{purpose}-key-that-is-public-and-protects-nothing"])
    settings.ALLOWED_PRIVATE_HOSTS = [PROVIDER_HOST]
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    with running_postgres(home, durable=False):
        call_command("migrate", verbosity=0)
        require_keys()
        write_release(RELEASES / project["version"])
        close_connections()
    print(f"Wrote tests/compatibility/releases/{project['version']}. Never change a published release's files.")


if __name__ == "__main__":
    main()
