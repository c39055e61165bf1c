from rollbook_core.providers.admin.services import check_vectors
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import chore


@chore
def follow_embedder_changes(actor: Actor) -> None:
    check_vectors(actor=actor)
