from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from dashboard_app.demo import tenant as demo
from dashboard_app.demo.story import Story
from dashboard_app.views.overview import activity
from entities_app.models import Proposal
from knowledge_app.models import DocumentVersion
from memory_app.models import Memory
from rollbook_core.audit.models import Event
from rollbook_core.audit.verifying import verify
from rollbook_core.base.errors import Conflict
from rollbook_core.tenants.actors import system_actor
from team_app.services import create_tenant
from tests.cast import Team

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_name(database, monkeypatch, request):
    monkeypatch.setattr(demo, "NAME", request.node.name[:40])


def test_the_demo_is_a_month_of_work_that_is_made_once(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Story, "play", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            demo.demo_link()
    interrupted = demo.find_demo()

    first = demo.demo_link()
    actor = system_actor(demo.find_demo())
    assert actor.tenant != interrupted
    Team.run_jobs(actor)
    with actor.transaction():
        assert set(DocumentVersion.objects.values_list("status", flat=True)) == {"ready"}
        assert Proposal.objects.filter(status="pending").count() == 5
        assert Memory.objects.get(status="superseded").fact == "standing order"
        assert Memory.objects.exclude(thread="").count() == 12
        assert Memory.objects.earliest("observed_at").observed_at < timezone.now() - timedelta(weeks=3)
        busy = {name: sum(bar.value > 0 for bar in each.bars) for name, each in activity(actor, 30).items()}
        assert min(busy.values()) > 5
        count = Event.objects.count()
    assert verify(actor=actor).broken is None

    second = demo.demo_link()
    with actor.transaction():
        assert [event.action for event in Event.objects.order_by("id")[count:]] == ["login_link.created"]
    assert second != first
    client = Client()
    client.get(second)
    for query, found in {
        "nut-free": "almond",
        "tra sen": "Tây Hồ",
        "发票": "公司全称",
        "Shan Tuyet": "$45",
    }.items():
        assert found in client.get(f"/t/{demo.NAME}/search", {"q": query}).text
    assert "Trade customers" in client.get(f"/t/{demo.NAME}/entities/customer").text


def test_a_team_that_has_the_name_is_left_alone():
    create_tenant(name=demo.NAME)
    with pytest.raises(Conflict, match="is not the demo"):
        demo.demo_link()
