from tests.dashboard_app.routes import form, get, post

CHAT = {"base_url": "{url}", "model": "large"}
ROWS = [
    get("admin", "providers"),
    *form("admin", "providers/new?kind=chat", name="second", version=0, **CHAT),
    *form("admin", "providers/first/edit", name="first", version=1, **CHAT),
    post("admin", "embedder", model="ibm-granite/granite-embedding-97m-multilingual-r2"),
    post("admin", "providers/first/test"),
    post("admin", "providers/first/delete"),
    *form("admin", "usage", monthly_tokens=1000),
]


def furnish(team, member, scripted):
    team.admin.put("/providers/first", {"kind": "chat", "base_url": scripted.base_url, "model": "large"})
    scripted.answer("OK")
    return {"url": scripted.base_url}
