from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge_app.models import DocumentVersion
from tests.dashboard_app.routes import form, get, post
from tests.knowledge_app.library import Library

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
    post("admin", "knowledge/documents/{document}/delete"),
    post("admin", f"{HANDBOOK}/delete"),
]


def furnish(team, member):
    document = Library(team).send("Refunds", "They take five days.")["id"]
    with team.transaction():
        DocumentVersion.objects.update(status="failed", error={"code": "damaged", "detail": "It is damaged."})
    return {"document": document}
