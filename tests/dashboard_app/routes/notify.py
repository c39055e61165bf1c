from tests.dashboard_app.routes import form, get, post

HOOK = {"url": "{url}", "events": "proposal.created"}
ROWS = [
    get("admin", "webhooks"),
    *form("admin", "webhooks/new", **HOOK),
    get("admin", "webhooks/{webhook}"),
    *form("admin", "webhooks/{webhook}/edit", enabled="on", **HOOK),
    post("admin", "webhooks/{webhook}/rotate"),
    post("admin", "webhooks/{webhook}/test"),
    post("admin", "webhooks/{webhook}/deliveries/{delivery}/resend"),
    post("admin", "webhooks/{webhook}/delete"),
    *form("editor", "notifications"),
]


def furnish(team, member, scripted):
    webhook = team.admin.post("/webhooks", {"url": scripted.url("/hook"), "events": ["job.failed"]})["id"]
    delivery = team.admin.post(f"/webhooks/{webhook}/test")["id"]
    return {"url": scripted.url("/hook"), "webhook": webhook, "delivery": delivery}
