from contextlib import contextmanager

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from entities_app.services.importing import ImportOptions, import_file, uploads
from rollbook_core.reading.parsing import ParsedTables
from rollbook_core.reading.tables.detection import read_tables
from rollbook_core.tenants.jobs.runner import run_job


@pytest.fixture
def rival(team):
    """A second agent with the default grants."""
    return team.agent("rival")


@pytest.fixture
def acme(agent):
    """The path of a customer that `agent` owns."""
    attributes = {"email": "hello@acme.example", "tier": "gold", "tags": ["b2b"]}
    agent.post("/entities", {"type": "customer", "name": "Acme", "attributes": attributes}, 201)
    return "/entities/customer/acme"


@pytest.fixture
def run(monkeypatch):
    """Runs an import without a process for its reader or vectors for its records, for tests that need many."""

    @contextmanager
    def parse_tables(source, caps, first_rows=None):
        yield ParsedTables(read_tables(source), source.doubts)

    def imported(team, content, name="people.csv", type="customer", **options):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        job = import_file(actor=team.admin.actor, file=file, options=ImportOptions(type, **options))
        run_job(team.tenant.id, job.id)
        return team.admin.get(f"/jobs/{job.public_id}")

    monkeypatch.setattr(uploads, "parse_tables", parse_tables)
    return imported
