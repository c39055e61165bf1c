"""A support crew that cites a PDF manual and an FAQ, and remembers each customer apart. It takes an admin's key."""

import argparse
from contextlib import suppress
from pathlib import Path

from crew_setup import chat_model, sign_in
from crewai import Agent, Crew, Task
from rollbook_client import Conflict, Rollbook
from rollbook_client.crewai import RollbookKnowledge, RollbookMemory

COLLECTION = "example-lamp"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("customer", nargs="?", default="lan")
parser.add_argument("message", nargs="?", default="My lamp blinks red. I bought it last week.")
asked = parser.parse_args()
model = chat_model()

admin = Rollbook()
with suppress(Conflict):
    admin.knowledge.create_collection(COLLECTION)
for file in (Path(__file__).parent / "support").iterdir():
    admin.knowledge.wait(admin.knowledge.add_file(COLLECTION, file))

# Whatever the customer tells the model, this key reaches no other customer's memories.
support = sign_in(admin, "example-support")
key = support.narrowed_key(write=[f"/agent/example-support/customer/{asked.customer}"], collections=[COLLECTION])
rollbook = Rollbook(admin.url, key)

helper = Agent(
    role="Support agent",
    goal="Solve the customer's problem, and cite the documents that you rely on",
    backstory="You know the Aurora desk lamp, and never make a customer repeat themselves.",
    llm=model,
)
crew = Crew(
    agents=[helper],
    tasks=[Task(description="{message}", expected_output="A short, kind reply to this customer", agent=helper)],
    memory=RollbookMemory(client=rollbook),
    knowledge=RollbookKnowledge([COLLECTION], client=rollbook),
)
print(crew.kickoff({"message": asked.message}))
