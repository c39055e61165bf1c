# In a checkout of Rollbook: pip install './client[langgraph]'
from langgraph.graph import START, MessagesState, StateGraph
from rollbook_client import Rollbook
from rollbook_client.langgraph import RollbookStore

store = RollbookStore(Rollbook("YOUR_ROLLBOOK_URL", "YOUR_API_KEY"))
store.put(("plans",), "launch", {"text": "The launch moved to 3 March."})


def answer(state, runtime):
    found = runtime.store.search(("plans",), query=state["messages"][-1].text)
    return {"messages": [("assistant", found[0].value["text"])]}


graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(store=store)
print(graph.invoke({"messages": ["When is the launch?"]})["messages"][-1].text)
