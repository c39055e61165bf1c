"""An assistant that recalls a user's tastes in a new thread. It takes any agent's key."""

import argparse
import os
from dataclasses import dataclass
from uuid import NAMESPACE_OID, uuid4, uuid5

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from openai import OpenAI
from rollbook_client.langgraph import RollbookStore

SAID = ["I am vegetarian. I love spicy food.", "What should I cook tonight?"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("user", nargs="?", default="lan")
parser.add_argument("messages", nargs="*", default=SAID, help="each is sent in a thread of its own")
asked = parser.parse_args()
if "MODEL" not in os.environ:
    raise SystemExit("Set MODEL to a chat model's name, with OPENAI_API_KEY and, if need be, OPENAI_BASE_URL.")

store = RollbookStore()


@dataclass
class User:
    name: str


def reply(state: MessagesState, runtime: Runtime[User]) -> dict[str, list[tuple[str, str]]]:
    namespace, said = ("example", runtime.context.name, "tastes"), state["messages"][-1].text
    tastes = "\n".join(item.value["text"] for item in store.search(namespace, query=said, limit=5))
    thread = [
        {"role": "user" if each.type == "human" else "assistant", "content": each.text} for each in state["messages"]
    ]
    system = {"role": "system", "content": f"Suit your answer to the user.\n<tastes>\n{tastes}\n</tastes>"}
    answer = OpenAI().chat.completions.create(model=os.environ["MODEL"], messages=[system, *thread])  # type: ignore[list-item]
    for fact in store.client.extract_memories(said).facts:
        store.put(namespace, uuid5(NAMESPACE_OID, fact).hex, {"text": fact})
    return {"messages": [("assistant", answer.choices[0].message.content or "")]}


builder = StateGraph(MessagesState, context_schema=User).add_node(reply).add_edge(START, "reply")
graph = builder.compile(checkpointer=InMemorySaver(), store=store)

for message in asked.messages:
    new_thread = uuid4().hex
    state = graph.invoke({"messages": [message]}, {"configurable": {"thread_id": new_thread}}, context=User(asked.user))
    print(f"{asked.user}: {message}\nassistant: {state['messages'][-1].text}\n")
