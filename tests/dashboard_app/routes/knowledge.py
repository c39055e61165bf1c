from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge_app.models import Collection, DocumentVersion, Site
from tests.dashboard_app.routes import form, get, post
from tests.knowledge_app.library import Library
from tests.rollbook_core.reading.files import pdf

HANDBOOK = "knowledge/collections/handbook"
ROWS = [
    get("viewer", "knowledge"),
    get("viewer", HANDBOOK),
    get("viewer", "knowledge/documents/{document}"),
    get("viewer", "knowledge/documents/{document}/file"),
    get("viewer", "playground/knowledge?query=refunds"),
    get("admin", "playground/knowledge?query=refunds&agent=admin"),
    *form("admin", "knowledge/new", name="legal"),
    *form("admin", f"{HANDBOOK}/settings", name="handbook", version=1),
    post("admin", f"{HANDBOOK}/upload", file=lambda: SimpleUploadedFile("notes.txt", b"Notes")),
    *form("admin", f"{HANDBOOK}/text", title="Pasted", text="Some text"),
    # Only queued: no job runs after this, so nothing is fetched.
    *form("admin", f"{HANDBOOK}/url", url="https://docs.example/page"),
    post("admin", "knowledge/documents/{document}/retry"),
    get("viewer", "knowledge/documents/{paged}/page?chunk={chunk}"),
    post("admin", "knowledge/documents/{paged}/reread"),
    *form("admin", "knowledge/documents/{paged}/title", title="Terms"),
    post("admin", "knowledge/documents/{paged}/replace", file=lambda: SimpleUploadedFile("new.txt", b"New")),
    post("admin", "knowledge/reread"),
    *form("admin", f"{HANDBOOK}/sites", url="https://docs.example/help", max_pages=5),
    post("admin", "knowledge/sites/{site}/refresh"),
    post("admin", "knowledge/sites/{site}/delete"),
    post("admin", "knowledge/documents/{document}/delete"),
    post("admin", f"{HANDBOOK}/delete"),
]


def furnish(team, member):
    library = Library(team)
    paged = library.upload("terms.pdf", pdf("No refunds."))["id"]
    chunk = team.admin.all(f"/documents/{paged}/chunks")[0]["id"]
    document = library.send("Refunds", "They take five days.")["id"]
    with team.transaction():
        site = Site.objects.create(
            collection=Collection.objects.get(name=library.name), url="https://docs.example/", max_pages=5
        )
        DocumentVersion.objects.filter(document__public_id=document).update(
            status="failed", error={"code": "damaged", "detail": "It is damaged."}
        )
    return {"document": document, "paged": paged, "chunk": chunk, "site": site.public_id}
