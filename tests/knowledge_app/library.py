"""One collection, as its admin uses it through the API."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from rollbook_core.search.models import Entry


class Library:
    def __init__(self, team, name="handbook", **fields):
        self.team, self.name, self.path = team, name, f"/collections/{name}"
        team.admin.post("/collections", {"name": name, **fields}, 201)

    def send(self, title=None, text=None, expect=202, **body):
        """Add a document, and leave it queued."""
        body = {name: value for name, value in {"title": title, "text": text, **body}.items() if value is not None}
        return self.team.admin.post(f"{self.path}/documents", body, expect)

    def send_file(self, name, content, expect=202, headers=None, **form):
        form["file"] = SimpleUploadedFile(name, content)
        return self.team.admin.upload(f"{self.path}/documents", form, expect, headers)

    def add(self, title=None, text=None, **body):
        return self.settled(self.send(title, text, **body))

    def upload(self, name, content, **form):
        return self.settled(self.send_file(name, content, **form))

    def settled(self, document):
        self.team.run_jobs()
        return self.team.admin.get(f"/documents/{document['id']}")

    def finish_everything(self):
        """Also the jobs that wait a moment: retries, and taking replaced versions out of the index."""
        for _ in range(2):
            self.team.run_jobs(within=timedelta(minutes=1))

    def contents(self, document, **query):
        return [chunk["content"] for chunk in self.team.admin.all(f"/documents/{document['id']}/chunks", **query)]

    def find(self, query, **options):
        return found(self.team.admin, query, **options)

    def stored_files(self):
        return sorted(Path(settings.MEDIA_ROOT, str(self.team.tenant.id)).glob("documents/*"))

    def indexed(self):
        with self.team.transaction():
            return Entry.objects.filter(kind="chunk").count()


def found(api, query, **options):
    return [hit["content"] for hit in api.post("/knowledge/search", {"query": query, **options})["results"]]


def sections(count, changed=None):
    """Markdown that makes one chunk of each section."""
    return "\n\n".join(f"# Part {n}\n\nBin {n} holds {'nuts' if n == changed else 'bolts'}." for n in range(count))
