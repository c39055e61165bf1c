from tests.dashboard_app.routes import form, get, post

ROWS = [
    *form("admin", "export"),
    *form("admin", "masking", kinds="card"),
    post("admin", "export/person", entity="customer/here"),
    *form("admin", "undo", agent="admin"),
    *form("admin", "undo/{undo}", reason="A bad run"),
    *form("admin", "erasures", scope="/shared"),
    *form("admin", "erasures/{preview}", reason="They asked"),
    get("admin", "erasures/{erased}/certificate"),
    post("admin", "erasures/{erased}/review", queries="all"),
]


def furnish(team, member):
    for scope in ("/shared", "/gone"):
        team.admin.remember("Tea at four.", scope=scope)
    team.admin.post("/entities", {"type": "customer", "key": "gone", "name": "Ada Zqwerk"})
    team.admin.post("/entities", {"type": "customer", "key": "here", "name": "Bo"})
    team.admin.recall("Ms Zqwerk", scopes=["/shared"])
    erased = team.admin.post("/erasures", {"scope": "/gone", "entity": "customer/gone"})["id"]
    team.run_jobs()
    undo = team.admin.post("/undo", {"agent": "admin", "dry_run": True})["id"]
    preview = team.admin.post("/erasures", {"scope": "/shared", "dry_run": True})["id"]
    team.run_jobs()
    return {"erased": erased, "undo": undo, "preview": preview}
