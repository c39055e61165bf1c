from contextlib import suppress
from datetime import timedelta

import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from rollbook_core.tenants.models import Tenant, TenantModel
from team_app.services import create_tenant
from tests.knowledge_app.library import Library
from tests.team_app.people import address, at, gets_into, invite, visitor

LATER = timedelta(hours=2)


def fill(team):
    library = Library(team)
    library.upload("notes.txt", b"Refunds take five days.")
    team.admin.post("/entities", {"type": "customer", "name": "Acme", "key": "acme"})
    team.admin.remember("Acme pays late.", entities=["customer/acme"])
    team.admin.recall("Acme")
    team.admin.post("/sessions/s/messages", {"messages": [{"role": "user", "content": "Hello"}]})
    library.send("waiting", "This one is still queued.")


def rows(team):
    models = [model for model in apps.get_models() if issubclass(model, TenantModel)]
    counts = {model.__name__: model._base_manager.using("owner").filter(tenant=team.tenant).count() for model in models}
    return {name: count for name, count in counts.items() if count}


def folder(team):
    return settings.MEDIA_ROOT / str(team.tenant.id)


def delete(team):
    return team.signed_in("owner").post(at(team, "settings/delete"), {"confirmation": team.name})


def test_the_page_counts_what_would_go_and_a_wrong_name_deletes_nothing(team):
    fill(team)
    owner = team.signed_in("owner")
    counts = dict(owner.get(at(team, "settings")).context_data["contents"])
    assert (counts["Memories"], counts["Entities"], counts["Documents"], counts["Members"]) == (1, 1, 2, 1)
    assert owner.post(at(team, "settings/delete"), {"confirmation": team.name[:-1]}).status_code == 400
    assert gets_into(owner, team)


@pytest.mark.slow
def test_access_ends_at_once_and_every_row_and_file_goes_but_no_other_tenants(team, other_team):
    fill(team)
    fill(other_team)
    viewer, invitation, theirs = team.signed_in("viewer"), invite(team, address()).url, rows(other_team)

    assert delete(team).url == "/"

    assert not gets_into(viewer, team)
    team.admin.get("/me", 401)
    assert [visitor().get(url).status_code for url in (invitation, team.login_url)] == [404, 404]
    assert not Tenant.objects.filter(id=team.tenant.id).exists()
    assert create_tenant(name=team.name).tenant == team.name

    team.run_jobs()
    assert rows(team) == {"Identity": 1, "Job": 1, "Ticket": 1}
    assert not folder(team).exists()

    default_storage.save(f"{team.tenant.id}/documents/late", ContentFile(b"An upload that was under way."))
    team.run_jobs(within=LATER)
    assert (rows(team), folder(team).exists()) == ({}, False)
    assert not Tenant._base_manager.filter(id=team.tenant.id).exists()
    assert rows(other_team) == theirs
    assert len(list(folder(other_team).glob("documents/*"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("failure", [OSError, SystemExit])
def test_the_removal_goes_on_after_a_failure_or_the_death_of_its_worker(team, monkeypatch, failure):
    fill(team)
    delete(team)

    def fail(name):
        raise failure

    with monkeypatch.context() as patch, suppress(SystemExit):
        patch.setattr(default_storage, "delete", fail)
        team.run_jobs()
    assert folder(team).exists()

    for _ in range(2):
        team.run_jobs(within=LATER)
    assert (rows(team), folder(team).exists()) == ({}, False)
