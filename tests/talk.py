"""Writing to sessions as an agent does, and letting their time run out."""

from datetime import timedelta

from django.utils import timezone

from memory_app.models import Session
from memory_app.tasks import sweep_expired_sessions


def say(agent, *contents, session="chat", role="user", scope=None, expect=201, **body):
    messages = [each if isinstance(each, dict) else {"role": role, "content": each} for each in contents]
    query = scope and {"scope": scope}
    return agent.post(f"/sessions/{session}/messages", {"messages": messages, **body}, expect, query=query)


def said(agent, session="chat", **query):
    return [message["content"] for message in agent.get(f"/sessions/{session}/messages", **query)["results"]]


def expire(team, session="chat"):
    with team.transaction():
        Session.objects.filter(name=session).update(expires_at=timezone.now() - timedelta(seconds=1))


def sweep(team):
    sweep_expired_sessions(team.system)


def customers(agent, *keys):
    for key in keys:
        agent.post("/entities", {"type": "customer", "key": key, "name": key.title()})


def turn(agent, *contents, session="chat", about="customer/mai", expect=200, headers=None, **body):
    messages = [each if isinstance(each, dict) else {"role": "user", "content": each} for each in contents]
    return agent.post(
        "/turns", {"session": session, "about": about, "messages": messages, **body}, expect, headers=headers
    )
