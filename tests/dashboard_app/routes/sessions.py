from memory_app.models import Session
from tests.dashboard_app.routes import get, post

ROWS = [
    get("viewer", "sessions"),
    get("viewer", "sessions/{session}"),
    post("editor", "sessions/{session}/close"),
    post("editor", "sessions/{session}/delete", reason="Done with it"),
]


def furnish(team, member):
    team.admin.post("/sessions/chat/messages", {"messages": [{"role": "user", "content": "Hello"}]})
    with team.transaction():
        return {"session": Session.objects.get().public_id}
