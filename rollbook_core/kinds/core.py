"""The core's own kinds of data: providers, the trail, and what requests, jobs and the index leave behind."""

from django.db.models import QuerySet

from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.audit.chain import append_events
from rollbook_core.audit.models import Event, FirstName, Receipt, ReceiptItem, Seal, Unsealed
from rollbook_core.base.paging import by_key
from rollbook_core.kinds import DataKind, Naming, register
from rollbook_core.kinds.erasing import Review, among, strike_rows
from rollbook_core.kinds.tables import IN_FLIGHT, REBUILT, SECRET, Table
from rollbook_core.providers.models import ModelSettings, Provider, Usage, VectorSpace
from rollbook_core.search.models import Entry, OrderedValue, Partition, Posting, Vector
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.models import Identity, Tally

_NO_WRITE = "It is no write of anyone's."
_TRACES = "Every erasure searches these for what it erases."


def _providers(actor: Actor) -> QuerySet[Provider]:
    actor.require_admin()
    return Provider.objects.all()


def _receipts(actor: Actor) -> QuerySet[Receipt]:
    actor.require_admin()
    return Receipt.objects.all()


def _save_events(events: list[Event]) -> None:
    actors = Identity.objects.in_bulk({event.actor_id for event in events})
    for event in events:
        event.actor = actors[event.actor_id]
    append_events(events)


register(
    DataKind(
        name="provider",
        model=Provider,
        visible=_providers,
        naming=Naming("name", "providers", ()),
        tables=[
            Table(
                "providers",
                Provider,
                "public_id name kind base_url model dimensions default version created_at updated_at",
                {"encrypted_key": SECRET, "failure": IN_FLIGHT},
            ),
            Table(
                "model_settings",
                ModelSettings,
                "monthly_tokens",
                {
                    "server_embedder": REBUILT,
                    "local_model": "The manifest holds it.",
                    "outgoing": IN_FLIGHT,
                    "check_vectors_at": IN_FLIGHT,
                },
            ),
            Table("usage", Usage, "day identity purpose kind model server_wide calls input_tokens output_tokens"),
        ],
        left_out={VectorSpace: REBUILT},
        undo="Settings are changed back by hand.",
        eraser="Settings and counts hold nothing about anyone.",
    ),
    place=20,
)

register(
    DataKind(
        name="receipt",
        model=Receipt,
        visible=_receipts,
        naming=Naming("query", "receipt"),
        users_text=lambda ids: by_key(among(Receipt.objects.exclude(query=""), ids).values_list("public_id", "query")),
        review=Review(strike=lambda _, id, marks: strike_rows(Receipt.objects.filter(public_id=id), marks, "query")),
        tables=[
            Table("receipts", Receipt, "public_id at actor action query session request_id"),
            Table("receipt_items", ReceiptItem, "receipt position kind item version"),
        ],
        undo=_NO_WRITE,
        eraser=_TRACES,
    ),
    DataKind(
        name="event",
        model=Event,
        tables=[
            Table(
                "events",
                Event,
                "public_id at actor action target version fields outcome code request_id",
                {"tag": REBUILT, "follows": REBUILT},
                save=_save_events,
            )
        ],
        left_out={
            FirstName: "An import tags events under their actors' present names.",
            Seal: REBUILT,
            Unsealed: REBUILT,
        },
        undo="The trail only grows.",
        eraser="Events hold no users' text.",
    ),
    DataKind(
        name="reply",
        model=Reply,
        left_out={Reply: "Stored answers belong to API keys."},
        undo=_NO_WRITE,
        eraser=_TRACES,
    ),
    DataKind(
        name="narrowed_key", model=NarrowedKey, left_out={NarrowedKey: SECRET}, undo="It expires.", eraser=_TRACES
    ),
    DataKind(name="job", model=Job, left_out={Job: IN_FLIGHT, Ticket: IN_FLIGHT}, undo=_NO_WRITE, eraser=_TRACES),
    DataKind(name="tally", model=Tally, left_out={Tally: REBUILT}, undo=_NO_WRITE, eraser="It is a number."),
    DataKind(
        name="index_entry",
        model=Entry,
        left_out=dict.fromkeys((Partition, Entry, Posting, OrderedValue, Vector), REBUILT),
        undo="With its item.",
        eraser="With its item.",
    ),
    place=90,
)
