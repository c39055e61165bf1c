from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard_app.routes import form, get, post


def table():
    return SimpleUploadedFile("customers.csv", b"name\nAcme\n")


COLUMNS = {"column-0": '["name"]'}
ROWS = [
    get("viewer", "types"),
    *form("admin", "types/new", name="project", version=0),
    *form("admin", "entities/topic/settings", version=1),
    post("admin", "entities/topic/delete"),
    get("admin", "types/owners"),
    *form("admin", "types/owners/move?owner=admin", to="{member}"),
    *form("admin", "entities/customer/import", file=table),
    *form("admin", "entities/customer/import/{fresh}", **COLUMNS),
    *form("admin", "entities/customer/import/{upload}/{job}"),
]


def furnish(team, member):
    team.admin.post("/entities", {"type": "customer", "name": "Globex"})
    # An upload is its uploader's alone.
    client = team.signed_in("admin" if member.startswith("admin@") else "owner")
    tried, fresh = (client.post(f"/t/{team.name}/entities/customer/import", {"file": table()}).url for _ in range(2))
    *_, upload, job = client.post(tried, COLUMNS).url.split("/")
    team.run_jobs()
    return {"member": member, "upload": upload, "job": job, "fresh": fresh.rpartition("/")[2]}
