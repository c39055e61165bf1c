"""One person's data, for that person: a page to read, and the same as JSON."""

import io
import json
import zipfile
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils import timezone

from rollbook_core.audit.trail import Change, record
from rollbook_core.kinds import all_kinds
from rollbook_core.kinds.personal import Person
from rollbook_core.tenants.actors import Actor

WITHHELD = ("shared_memories", "shared_conversations", "private_memories")


def export_person(*, actor: Actor, reference: str) -> dict[str, Any]:
    actor.require_admin()
    person = Person(actor, reference)
    with actor.transaction():
        sections = {name: part for kind in all_kinds() if kind.personal for name, part in kind.personal(person).items()}
        sections = person.conceal(sections)
        record(actor, Change("entity.exported", person.id))
    about = {"format": "rollbook-person", "version": 1, "tenant": actor.tenant.name, "exported_at": timezone.now()}
    return {**about, **sections, "withheld": {name: person.withheld[name] for name in WITHHELD}}


def as_download(data: dict[str, Any]) -> FileResponse:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("index.html", render_to_string("governance/person.html", data))
        archive.writestr("data.json", json.dumps(data, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2))
    file.seek(0)
    name = f"{data['record']['reference'].replace('/', '-')}-{data['exported_at']:%Y-%m-%d}.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")
