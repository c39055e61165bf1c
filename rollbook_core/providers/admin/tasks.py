from rollbook_core.search.switching import check_index, checks_due
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import chore


@chore(due=checks_due)
def follow_embedder_changes(actor: Actor) -> None:
    check_index(actor=actor)
