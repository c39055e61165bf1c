"""Plays the demo's scripts through the services, each scene as the agent or member whom it names.

The clock is turned back meanwhile: events are tagged with their time as they are written, and cannot be dated later.
"""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from importlib.resources import files
from typing import Any, Self
from unittest.mock import patch

from django.core.files.base import ContentFile
from django.utils import timezone

from entities_app.selectors.records import access_type
from entities_app.services.proposals import accept_proposal, propose_change, reject_proposal
from entities_app.services.records import create_entity, update_entity
from entities_app.services.saved_views import save_view
from entities_app.services.types import TypeSettings, define_type
from entities_app.values.edits import Edit
from entities_app.values.fields import Field
from knowledge_app.services.collections import create_collection
from knowledge_app.services.uploads import add_file
from memory_app.selectors.sessions import session_address
from memory_app.services.edit import update_memory
from memory_app.services.forget import forget_memory
from memory_app.services.recall import Recall, recall
from memory_app.services.remember import Draft, remember
from memory_app.services.sessions.conversing import add_turn, conversation_address
from memory_app.services.sessions.saving import NewMessage
from memory_app.services.sessions.writing import append_messages, update_session
from rollbook_core.api.authentication import identify
from rollbook_core.audit.models import Receipt
from rollbook_core.audit.trail import Cause, record_refusal
from rollbook_core.base.errors import Forbidden
from rollbook_core.base.ids import new_id
from rollbook_core.tenants.actors import Actor, member_actor, system_actor
from rollbook_core.tenants.grants import ScopeGrant, TypeGrant
from rollbook_core.tenants.models import Member, Role, Tenant
from team_app.services import add_member
from team_app.services.agents import AgentSettings, create_agent


@contextmanager
def turned_back(by: timedelta) -> Iterator[None]:
    """Turn back Django's clock in this whole process, which must not be serving anyone meanwhile."""

    class Earlier(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Self:
            return datetime.now(tz) - by  # type: ignore[return-value]

    with patch("django.utils.timezone.datetime", Earlier):
        yield


SCRIPTS = files(__package__) / "scripts"
SESSION_SECONDS = 30 * 24 * 3600

Scene = dict[str, Any]


def read_script(name: str) -> dict[str, Any]:
    return tomllib.loads((SCRIPTS / f"{name}.toml").read_text(encoding="utf-8"))


class Story:
    def __init__(self, tenant: Tenant) -> None:
        self.tenant = tenant
        self.members: dict[str, Member] = {}
        self.keys: dict[str, str] = {}
        self.labelled: dict[str, str] = {}
        """The ids of what earlier scenes made, by their `label`."""

    def set_up(self, cast: dict[str, Any]) -> None:
        system = system_actor(self.tenant)
        for name, member in cast["members"].items():
            self.members[name] = add_member(actor=system, email=member["email"], role=Role(member["role"]))
        admin = self.actor(cast["admin"])
        for name, shared in cast["collections"].items():
            create_collection(actor=admin, name=name, shared=shared)
        for name, agent in cast["agents"].items():
            settings = AgentSettings(
                description=agent["description"],
                scopes=[ScopeGrant(*grant) for grant in agent["scopes"].items()],
                entity_types=[TypeGrant(*grant) for grant in agent["types"].items()],
                collections=agent.get("collections"),
            )
            self.keys[name] = create_agent(actor=admin, name=name, settings=settings).secret
        for name, added in cast["fields"].items():
            with admin.transaction():
                fields = access_type(admin, name).fields | {each["name"]: Field.from_json(each) for each in added}
            define_type(actor=admin, name=name, settings=TypeSettings(list(fields.values())))

    def actor(self, name: str) -> Actor:
        if name in self.keys:
            return identify(self.keys[name], new_id("req")).actor
        return member_actor(self.tenant, self.members[name], new_id("req"))

    def play(self, scenes: Sequence[Scene]) -> None:
        """`days` says how long ago a scene happened, or, as a list, each of the times that it did."""
        timed = [(days, s) for s in scenes for days in (s["days"] if isinstance(s["days"], list) else [s["days"]])]
        timed.sort(key=lambda pair: -pair[0])
        for place, (days, scene) in enumerate(timed):
            with turned_back(timedelta(days=days, minutes=len(timed) - place)):
                self._act(self.actor(scene["by"]), scene)

    def _act(self, actor: Actor, scene: Scene) -> None:
        (verb,) = VERBS.keys() & scene.keys()
        subject: str = self.labelled.get(scene[verb]) or scene[verb]
        cause = Cause(source=scene.get("source", ""), reason=scene.get("reason", ""))
        try:
            made = VERBS[verb](actor, subject, scene, cause)
        except Forbidden as problem:
            if "refused" not in scene:
                raise
            record_refusal(actor, scene["refused"], problem)
        else:
            if "label" in scene:
                self.labelled[scene["label"]] = made.public_id


def _remember(actor: Actor, content: str, scene: Scene, cause: Cause) -> Any:
    fields: Any = {name: scene[name] for name in MEMORY_FIELDS if name in scene} | {"content": content}
    return remember(actor=actor, draft=Draft(fields), cause=cause).memory


def _recall(actor: Actor, query: str, scene: Scene, cause: Cause) -> None:
    receipt = recall(actor=actor, request=Recall(query, limit=3, min_relevance=0.3)).receipt
    with actor.transaction():
        # A receipt takes its time from the database, whose clock is not turned back.
        Receipt.objects.filter(public_id=receipt).update(at=timezone.now())


def _create(actor: Actor, reference: str, scene: Scene, cause: Cause) -> None:
    type_name, key = reference.split("/")
    create_entity(actor=actor, type_name=type_name, key=key, edit=_edit(scene), cause=cause)


def _upload(actor: Actor, name: str, scene: Scene, cause: Cause) -> None:
    file = ContentFile((SCRIPTS / name).read_bytes(), name)
    add_file(actor=actor, collection=scene["collection"], file=file, title=scene["title"])


def _talk(actor: Actor, name: str, scene: Scene, cause: Cause) -> None:
    address, turns = session_address(actor, name), [NewMessage(*turn) for turn in scene["turns"]]
    append_messages(
        actor=actor, address=address, messages=turns, entities=scene["entities"], ttl_seconds=SESSION_SECONDS
    )
    update_session(actor=actor, address=address, variables=scene["variables"])


def _turn(actor: Actor, name: str, scene: Scene, cause: Cause) -> None:
    """As `POST /turns` does, so that what is said is kept."""
    address = conversation_address(actor, session=name, about=scene["about"], scope=None)
    turns = [NewMessage(*turn) for turn in scene["turns"]]
    add_turn(actor=actor, address=address, about=scene["about"], messages=turns, ttl_seconds=SESSION_SECONDS)


def _edit(scene: Scene) -> Edit:
    return Edit(**{part: scene[part] for part in ("name", "aliases", "attributes", "append") if part in scene})


MEMORY_FIELDS = ("scope", "categories", "importance", "entities", "private", "source", "fact")
VERBS: dict[str, Callable[[Actor, str, Scene, Cause], Any]] = {
    "remember": _remember,
    "recall": _recall,
    "create": _create,
    "upload": _upload,
    "talk": _talk,
    "turn": _turn,
    "view": lambda actor, name, scene, _: save_view(
        actor=actor, type_name=scene["type"], name=name, query=list(scene["query"].items())
    ),
    "correct": lambda actor, id, scene, cause: update_memory(
        actor=actor, memory_id=id, fields={"content": scene["to"]}, cause=cause
    ),
    "forget": lambda actor, id, _, cause: forget_memory(actor=actor, memory_id=id, cause=cause),
    "update": lambda actor, reference, scene, cause: update_entity(
        actor=actor, reference=reference, edit=_edit(scene), cause=cause
    ),
    "propose": lambda actor, reference, scene, cause: (
        propose_change(actor=actor, reference=reference, edit=_edit(scene), cause=cause).proposal
    ),
    "accept": lambda actor, id, _, cause: accept_proposal(actor=actor, proposal_id=id, reason=cause.reason),
    "reject": lambda actor, id, _, cause: reject_proposal(actor=actor, proposal_id=id, reason=cause.reason),
}
