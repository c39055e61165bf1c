"""A researcher, a strategist and a chief editor choose an article. It takes an admin's key; run it twice.

They hand over through a session, and each keeps its lessons in its own scope. Only the editor can write the history
of topics, which the next run avoids.
"""

import argparse
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from crew_setup import chat_model, sign_in
from crewai import Crew, Task
from rollbook_client import Rollbook
from rollbook_client.crewai import RollbookAgent, RollbookMemory, entity_tools

TOPIC = "editorial-topic"
JOBS = {
    "researcher": "Find three things that readers want to know about {field}.",
    "strategist": "Choose one of the researcher's findings about {field}, and give it an angle.",
    "editor": f"Settle the title of our article on {{field}}, and record it with create_entity, as type {TOPIC}.",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("field", nargs="?", default="gardening")
field = parser.parse_args().field
model = chat_model()

admin = Rollbook()
clients = {role: sign_in(admin, f"example-{role}") for role in JOBS}
fields = [{"name": "summary", "type": "text"}]
admin.request("PUT", f"entity-types/{TOPIC}", {"fields": fields, "default_owner": "example-editor"})

run = uuid4().hex
for role, rollbook in clients.items():
    desk = rollbook.session(run, scope="/shared/example-editorial")
    covered = rollbook.entities.list(type=TOPIC, since=datetime.now(UTC) - timedelta(days=14))
    agent = RollbookAgent(
        role=role,
        goal=f"Publish a fresh article on {field} each week",
        # Here and not in the task, so that the others' words do not become this agent's memories.
        backstory="Covered already, so avoid: {covered}\nHanded over to you:\n{handed_over}",
        llm=model,
        memory=RollbookMemory(client=rollbook),
        tools=entity_tools(rollbook),
    )
    task = Task(description=JOBS[role], expected_output="A few lines, then one lesson for next time", agent=agent)
    inputs = {
        "field": field,
        "covered": "; ".join(topic.name for topic in covered) or "nothing yet",
        "handed_over": "\n".join(f"{each.role}: {each.content}" for each in desk.messages()) or "nothing",
    }
    work = desk.add(role, str(Crew(agents=[agent], tasks=[task]).kickoff(inputs)))
    print(f"{role}: {work.content}\n")
