from tests.dashboard_app.routes import form, get

ROWS = [
    *form("admin", "export"),
    *form("admin", "undo", agent="admin"),
    *form("admin", "undo/{undo}", reason="A bad run"),
    *form("admin", "erasures", scope="/shared"),
    *form("admin", "erasures/{preview}", reason="They asked"),
    get("admin", "erasures/{erased}/certificate"),
]


def furnish(team, member):
    for scope in ("/shared", "/gone"):
        team.admin.remember("Tea at four.", scope=scope)
    erased = team.admin.post("/erasures", {"scope": "/gone"})["id"]
    team.run_jobs()
    undo = team.admin.post("/undo", {"agent": "admin", "dry_run": True})["id"]
    preview = team.admin.post("/erasures", {"scope": "/shared", "dry_run": True})["id"]
    team.run_jobs()
    return {"erased": erased, "undo": undo, "preview": preview}
