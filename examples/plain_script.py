"""Memories, a record, a session and a prompt block. It needs no model, and any agent's key."""

from rollbook_client import Rollbook

with Rollbook() as rollbook:
    me = rollbook.me()
    known = rollbook.entities.search(type="customer", owner=me.name, filter={"tags": "example"})
    acme = known[0] if known else rollbook.entities.create("customer", f"Acme, of {me.name}")
    rollbook.entities.update(acme.reference, attributes={"tier": "gold"}, append={"tags": ["example"]})

    notes = rollbook.scope(f"{me.home_scope}/example")
    facts = ["Acme wants its invoices in euros.", "Acme's warehouse closes at noon on Fridays."]
    notes.remember_many(facts, scope="acme", entities=[acme.reference])
    print("Recalled:", notes.recall("Which currency do we bill in?")[0].content)
    print(notes.tree())

    chat = notes.session("billing-chat", entities=[acme.reference])
    question = chat.add("user", "Which currency is our next invoice in?")
    print(notes.context(question.content, session=chat))
    chat.delete()
