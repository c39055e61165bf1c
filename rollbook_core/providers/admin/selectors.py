"""What admins read about their models. Each runs inside the tenant's transaction."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date

from django.db.models import QuerySet, Sum

from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.providers.embedders import key_of, operators_embedder, tenants_choice
from rollbook_core.providers.endpoints import server_endpoint
from rollbook_core.providers.model_files import DEFAULT_MODEL, ENGLISH_MODEL, FAST_MODEL
from rollbook_core.providers.models import Kind, Provider, Usage
from rollbook_core.providers.usage import Cap, caps, this_month, usage_in
from rollbook_core.search.indexing import CATCH_UP
from rollbook_core.search.models import Partition
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job

LOCAL_MODELS = {
    DEFAULT_MODEL: "Understands many languages, and finds a text when asked in another.",
    FAST_MODEL: "Many languages too, and about twice as fast. It is weaker in Vietnamese.",
    ENGLISH_MODEL: "The smallest. It understands English, and matches other languages by their words.",
}


@dataclass(frozen=True)
class ModelInUse:
    source: str
    """`tenant`, `server` or `local`."""
    model: str
    provider: str | None = None


@dataclass(frozen=True)
class Spent:
    labels: dict[str, str]
    calls: int
    input_tokens: int
    output_tokens: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class UsageReport:
    month: date
    rows: QuerySet[Usage]
    caps: list[Cap]

    @property
    def analysis_paused(self) -> bool:
        return any(cap.reached for cap in self.caps)

    @property
    def total(self) -> Spent:
        return Spent({}, *self.rows.aggregate(**_sums()).values())

    @property
    def lines(self) -> list[Spent]:
        return self.by("agent", "purpose", "kind", "model")

    def by(self, *labels: str) -> list[Spent]:
        """Sums for each `agent`, `purpose`, `kind`, `model` or `day`, the largest first."""
        columns = ["identity__name" if label == "agent" else label for label in labels]
        groups = self.rows.values_list(*columns).annotate(**_sums())
        spent = [Spent(dict(zip(labels, map(str, row), strict=False)), *row[-3:]) for row in groups.order_by(*columns)]
        return sorted(spent, key=lambda each: -each.tokens)


def _sums() -> dict[str, Sum]:
    return {f"all_{column}": Sum(column, default=0) for column in ("calls", "input_tokens", "output_tokens")}


def providers(actor: Actor) -> QuerySet[Provider]:
    actor.require_admin()
    return Provider.objects.order_by("name")


def access_provider(actor: Actor, name: str) -> Provider:
    provider = providers(actor).filter(name=name).first()
    if provider is None:
        raise NotFound("There is no provider of this name.")
    return provider


def model_in_use(actor: Actor, kind: Kind) -> ModelInUse | None:
    """The operator's address is not the tenant's to know, so only the model is named."""
    if own := providers(actor).filter(kind=kind, default=True).first():
        return ModelInUse("tenant", own.model, own.name)
    if endpoint := server_endpoint(kind):
        return ModelInUse("server", endpoint.model)
    if kind == Kind.CHAT:
        return None
    return ModelInUse("local", short_name(key_of(tenants_choice(actor).fallback)))


def short_name(local_model: str) -> str:
    return local_model.rstrip("/").rpartition("/")[2]


def offered_local_models() -> dict[str, str]:
    """What each is good for. An operator who names an embedder leaves no choice."""
    return {} if operators_embedder() else LOCAL_MODELS


def serving_meanwhile(actor: Actor) -> str | None:
    """During a switch of the default embedder, the model whose vectors still serve."""
    old, *new = tenants_choice(actor).in_turn("")
    return (short_name(old) if isinstance(old, str) else old.model) if new else None


def records_by_provider(actor: Actor) -> Counter[str | None]:
    """How many records each provider embeds. None stands for the operator's embedder."""
    defaults = dict(providers(actor).filter(kind=Kind.EMBEDDING).values_list("name", "default"))
    fallback = next((name for name, default in defaults.items() if default), None)
    counts: Counter[str | None] = Counter()
    for name, size in Partition.objects.values_list("embedder").annotate(records=Sum("size")):
        counts[name if name in defaults else fallback] += size
    return counts


def embedding_job() -> Job | None:
    """The unfinished job that gives records their vectors."""
    unfinished = Job.objects.filter(status__in=[Job.Status.RUNNING, Job.Status.QUEUED], kind=CATCH_UP)
    return unfinished.order_by("id").first()


def usage_report(actor: Actor, month: str | None = None) -> UsageReport:
    """`month` is like 2026-03, and defaults to this one. The caps are always this month's."""
    actor.require_admin()
    if month is not None and not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", month):
        raise Invalid.field("month", "Give a year and a month, such as 2026-03.")
    first = date.fromisoformat(f"{month}-01") if month else this_month()
    return UsageReport(first, usage_in(first), caps(actor))
