from tests.dashboard_app.routes import form, get, post

MEMORY = {"content": "Tea at five.", "scope": "/shared", "importance": 0.5}
ROWS = [
    get("viewer", ""),
    get("viewer", "search?q=tea"),
    get("viewer", "connect"),
    get("viewer", "memories"),
    get("viewer", "memories/{memory}"),
    get("viewer", "scopes"),
    get("viewer", "current?scope=/shared"),
    get("viewer", "playground?query=tea"),
    get("viewer", "playground/context?query=tea"),
    post("admin", "playground/context/tokenizer", tokenizer="gpt2"),
    get("admin", "playground?query=tea&agent=admin"),
    get("admin", "playground/context?query=tea&agent=admin"),
    *form("editor", "memories/new", **MEMORY),
    *form("editor", "memories/{memory}/edit?field=content", content="Tea at six.", version=1, opened=1),
    post("editor", "memories/{memory}/forget", version=2),
    post("editor", "memories/{memory}/restore", version=3, to=1),
    post("editor", "memories/{outdated}/outdated", by="{memory}", outdated="true"),
    *form("editor", "scopes/forget?scope=/shared", reason="Done with it"),
]


def furnish(team, member):
    outdated, memory = (team.admin.remember(text, scope="/shared")["id"] for text in ("Tea at noon.", "Tea at four."))
    return {"memory": memory, "outdated": outdated}
