from collections.abc import Sequence

from memory_app.models.sessions import Message
from memory_app.services.sessions.closing import PROMOTE, TRIES, give_up_promotion, promote
from memory_app.services.sessions.removal import remove_expired_sessions
from memory_app.services.sessions.summary import SUMMARISE, summarise
from rollbook_core.search.indexing import text_source
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.registry import chore, job

job(SUMMARISE)(summarise)
job(PROMOTE, tries=TRIES, on_failure=give_up_promotion)(promote)


@text_source(Message.KIND)
def message_texts(items: Sequence[int]) -> dict[int, str]:
    return dict(Message.objects.filter(id__in=items).values_list("id", "content"))


@chore
def sweep_expired_sessions(actor: Actor) -> None:
    remove_expired_sessions(actor=actor)
