"""What an export holds. A test fails on any table or column that is neither here nor left out with a reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models

from knowledge_app.models import DocumentVersion
from rollbook_core.base.text import storable
from rollbook_core.tenants.models import Identity

VERSION = "version action at actor proposer request_id source reason derived_from fields state"
REBUILT = "Worked out again on import."
SECRET = "A secret."
IN_FLIGHT = "Belongs to work under way on this server."


@dataclass(frozen=True)
class Table:
    name: str
    label: str
    columns: str
    """Field names, with spaces between them."""
    left_out: Mapping[str, str] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        return apps.get_model(self.label)

    @property
    def file(self) -> str:
        return f"{self.name}.jsonl"


MEMBERS = Table("members", "tenants.Member", "public_id identity role created_at", {"user": "Found by the address."})

# In the order of import. A link to a later table, or to its own, is set in a second pass.
TABLES = [
    Table("identities", "tenants.Identity", "name kind"),
    MEMBERS,
    Table(
        "agents",
        "tenants.Agent",
        "public_id identity description admin scopes entity_types collections disabled_at version created_at",
    ),
    Table("agent_versions", "team.AgentVersion", f"agent {VERSION}"),
    Table(
        "providers",
        "providers.Provider",
        "public_id name kind base_url model dimensions default version created_at updated_at",
        {"encrypted_key": SECRET, "failure": IN_FLIGHT},
    ),
    Table(
        "model_settings",
        "providers.ModelSettings",
        "monthly_tokens",
        {"server_embedder": REBUILT, "check_vectors_at": IN_FLIGHT},
    ),
    Table("usage", "providers.Usage", "day identity purpose kind model server_wide calls input_tokens output_tokens"),
    Table(
        "entity_types",
        "entities_app.EntityType",
        "public_id name definition default_owner archive_after_days version created_at",
    ),
    Table("entity_type_versions", "entities_app.EntityTypeVersion", f"type {VERSION}"),
    Table(
        "entities",
        "entities_app.Entity",
        """public_id type key name aliases attributes written_in source owner archived merged_into survivor version
        created_at updated_at""",
        {"sort_name": REBUILT},
    ),
    Table("entity_versions", "entities_app.EntityVersion", f"entity {VERSION} override"),
    Table("distinct_entities", "entities_app.DistinctPair", "first second"),
    Table(
        "proposals",
        "entities_app.Proposal",
        """public_id entity change before base_version fingerprint proposer owner source reason derived_from request_id
        status created_at decided_by decided_at decision_reason""",
    ),
    Table(
        "memories",
        "memory_app.Memory",
        """public_id scope content categories importance metadata source private observed_at expires_at thread speaker
        about author status superseded_by analysis analysis_error left_out narrowed compared key value index ttl
        version created_at updated_at""",
        {"fingerprint": REBUILT},
    ),
    Table("memory_versions", "memory_app.MemoryVersion", f"memory {VERSION}"),
    Table(
        "memory_pairs",
        "memory_app.Pair",
        "public_id first second kind likeness note status created_at settled_by settled_at",
    ),
    Table(
        "archive_rules",
        "memory_app.ArchiveRule",
        "public_id scope older_than_days max_importance enabled version archived created_at",
    ),
    Table(
        "sessions",
        "memory_app.Session",
        """public_id scope name author variables message_count last_position summary summarised_through closed_at
        closed_by promotion promoted_through promoted retired ttl_seconds expires_at version created_at updated_at""",
    ),
    Table("session_entities", "memory_app.SessionLink", "session entity"),
    Table("session_versions", "memory_app.SessionVersion", f"session {VERSION}"),
    Table(
        "messages",
        "memory_app.Message",
        "public_id session position role content name metadata item author removed version created_at",
    ),
    Table("message_versions", "memory_app.MessageVersion", f"message {VERSION}"),
    Table("collections", "knowledge_app.Collection", "public_id name shared embedder version created_at"),
    Table("collection_versions", "knowledge_app.CollectionVersion", f"collection {VERSION}"),
    Table("documents", "knowledge_app.Document", "public_id collection title latest served created_at"),
    Table(
        "document_versions",
        "knowledge_app.DocumentVersion",
        f"document {VERSION} status file_name charset size sha256 chunk_count warnings error",
        {"job": IN_FLIGHT, "hidden": REBUILT, "stored_as": "The original is in the zip, under its `sha256`."},
    ),
    Table(
        "chunks", "knowledge_app.Chunk", "public_id version position content page locator context", {"digest": REBUILT}
    ),
    Table("receipts", "audit.Receipt", "public_id at actor action query session request_id"),
    Table("receipt_items", "audit.ReceiptItem", "receipt position kind item version"),
    Table(
        "events",
        "audit.Event",
        "public_id at actor action target version fields outcome code request_id",
        {"tag": REBUILT, "follows": REBUILT},
    ),
]

LEFT_OUT = {
    "tenants.ApiKey": SECRET,
    "api.NarrowedKey": SECRET,
    "team.LoginLink": SECRET,
    "team.Invitation": SECRET,
    "api.Reply": "Stored answers belong to API keys.",
    "jobs.Job": IN_FLIGHT,
    "jobs.Ticket": IN_FLIGHT,
    "entities_app.Upload": IN_FLIGHT,
    "entities_app.ImportClaim": IN_FLIGHT,
    "knowledge_app.LooseFile": IN_FLIGHT,
    "tenants.Tally": REBUILT,
    "memory_app.MemoryLink": REBUILT,
    "entities_app.EntityValue": REBUILT,
    "entities_app.EntityHandle": REBUILT,
    "providers.VectorSpace": REBUILT,
    "search.Partition": REBUILT,
    "search.Entry": REBUILT,
    "search.Posting": REBUILT,
    "search.Vector": REBUILT,
    "audit.FirstName": "An import tags events under their actors' present names.",
    "audit.Seal": REBUILT,
    "audit.Unsealed": REBUILT,
}


# How a model's fields are spelt in a file. Links are names and public ids, never the database's own keys.


_KEYS = {Identity: ("name",), DocumentVersion: ("document__public_id", "version")}
"""What names a row that has no public id."""


class BadValue(ValueError):
    pass


@dataclass(frozen=True)
class Column:
    field: Any

    @cached_property
    def name(self) -> str:
        return "id" if self.field.name == "public_id" else str(self.field.name)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """For a link, what names its target. A key of several parts is written as a list."""
        return _KEYS.get(self.field.related_model, ("public_id",)) if self.field.is_relation else ()

    @cached_property
    def paths(self) -> list[str]:
        """What an export reads."""
        return [f"{self.field.name}__{part}" for part in self.key] or [self.field.name]

    @property
    def optional(self) -> bool:
        """Whether a file may lack it, as one from before the column was added does."""
        return bool(self.field.has_default() or self.field.null or self.field.blank)

    def dump(self, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            return None if values[0] is None else list(values)
        if isinstance(values[0], datetime):
            return values[0].astimezone(UTC).isoformat().replace("+00:00", "Z")
        if isinstance(values[0], timedelta):
            return values[0].total_seconds()
        return values[0].isoformat() if isinstance(values[0], date) else values[0]

    def load(self, value: Any) -> Any:
        """The checked value, or for a link its target's key as a tuple."""
        if value is None:
            if self.field.null:
                return None
            raise BadValue("cannot be null")
        if not self.key:
            return _checked(self.field, value)
        parts = value if isinstance(value, list) else [value]
        kinds = [int if part == "version" else str for part in self.key]
        if [type(part) for part in parts] != kinds or not storable(parts[0]):
            raise BadValue("must be an id and a version" if len(kinds) > 1 else "must be an id or a name")
        return tuple(parts)


def columns_of(table: Table) -> list[Column]:
    return [Column(table.model._meta.get_field(name)) for name in table.columns.split()]


def _checked(field: Any, value: Any) -> Any:
    if isinstance(field, ArrayField):
        _require(isinstance(value, list), "a list")
        return [_checked(field.base_field, item) for item in value]
    if isinstance(field, models.JSONField):
        _require(field.default not in (dict, list) or isinstance(value, field.default), "JSON of another shape")
    elif isinstance(field, models.DateField):
        return _time(field, value)
    elif isinstance(field, models.DurationField):
        _require(type(value) in (int, float) and 0 <= value < 1e12, "a number of seconds")
        return timedelta(seconds=value)
    elif isinstance(field, models.BooleanField):
        _require(isinstance(value, bool), "true or false")
    elif isinstance(field, models.IntegerField):
        _require(type(value) is int, "a whole number")
        try:
            field.run_validators(value)
        except ValidationError:
            raise BadValue("is out of range") from None
    elif isinstance(field, models.FloatField):
        _require(type(value) in (int, float) and abs(value) < 1e308, "a finite number")
    else:
        _require(isinstance(value, str) and storable(value), "text without NUL or a lone surrogate")
    if field.choices:
        allowed = [choice for choice, _ in field.choices]
        _require(value in allowed, f"one of {', '.join(map(str, allowed))}")
    return value


def _time(field: Any, value: Any) -> date:
    try:
        if not isinstance(field, models.DateTimeField):
            return date.fromisoformat(value)
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise BadValue("must be an RFC 3339 time or date") from None


def _require(holds: bool, kind: str) -> None:
    if not holds:
        raise BadValue(f"must be {kind}")
