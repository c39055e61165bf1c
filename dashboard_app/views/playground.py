"""The playground's first tab: a real recall, made as the member or an agent, with the reasons for its order."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memory_app.selectors.about import with_entities
from memory_app.selectors.memories import Criteria
from memory_app.services.recall import Recall, recall
from rollbook_core.base.filters import parse_filter
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.forms import CommaList, JsonObject, form_errors
from rollbook_core.pages.playground import as_curl, asker, playable_agents
from rollbook_core.pages.responses import show
from rollbook_core.search.ranking import Ranked, Weights
from rollbook_core.tenants.models import Role

MOST_RESULTS = 100
PARTS = {
    "closeness": (_("Meaning"), _("How close the query and the memory are, from 0 to 1 with any embedder")),
    "cosine": (_("Cosine"), _("The same on this embedder's own scale")),
    "bm25": (_("Keywords"), _("BM25 of the words that they share")),
    "trust": (_("Embedder trust"), _("How well the embedder reads this query")),
    "match": (_("Match"), _("Meaning and keywords, each relative to the best")),
    "previous": (_("Turn before"), _("The match of the turn before it")),
    "next": (_("Turn after"), _("The match of the turn after it")),
    "thread": (_("Thread"), _("The best match in its thread")),
    "answers": (_("Answers"), _("The match of the question that it follows")),
    "window": (_("Around it"), _("How well the keywords match the turns around it")),
    "in_context": (_("In context"), _("The fitted score of its match, its thread and the turn itself")),
    "name_boost": (_("Name"), _("Multiplies if the query names its speaker or subject")),
    "date_boost": (_("Date"), _("Multiplies if the query names its time")),
    "recency_importance_boost": (_("Recency and importance"), _("Multiplies for a recent or important memory")),
    "newer_first": (_("Newer first"), _("It traded places with a similar memory of another age")),
    "outdates": (_("Outdates"), _("The chance that it has replaced an earlier result, which brought it here")),
    "outdated": (_("Outdated"), _("The chance that a later memory has replaced it. This is a guess")),
    "moved": (_("Moved"), _("It took another result's place and score, by its topic or by a change")),
    "similarity": (_("Similarity"), _("The composite formula's measure of meaning")),
    "recency": (_("Recency"), _("Halves with each half-life")),
    "importance": (_("Importance"), _("As stored")),
}
OF_THREADS = ("previous", "next", "thread")


class RecallForm(forms.Form):
    query = forms.CharField(
        label=_("Query"),
        widget=forms.SearchInput({"aria-label": _("Query"), "placeholder": _("Ask what an agent would")}),
    )
    scopes = CommaList(label=_("Scopes"), required=False, help_text=_("With commas between them. Blank means all."))
    entities = CommaList(
        label=_("Entities"), required=False, help_text=_("About any one of these, such as customer/acme.")
    )
    categories = CommaList(label=_("Categories"), required=False, help_text=_("Any one of these."))
    since = forms.DateField(label=_("Since"), required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("Until"), required=False, widget=forms.DateInput({"type": "date"}))
    as_of = forms.DateField(
        label=_("As of"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("What held on that day."),
    )
    limit = forms.IntegerField(
        label=_("Limit"),
        required=False,
        min_value=1,
        max_value=MOST_RESULTS,
        widget=forms.NumberInput({"placeholder": Recall.limit}),
    )
    min_relevance = forms.FloatField(
        label=_("Least relevance"),
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"placeholder": 0}),
    )
    filter = JsonObject(label=_("Metadata filter"), required=False, rows=2, placeholder='{"seats": {"$gte": 10}}')
    weights = forms.BooleanField(
        label=_("Composite formula"), required=False, help_text=_("A weighted sum of meaning, recency and importance.")
    )

    def clean_since(self) -> datetime | None:
        return _moment(self.cleaned_data["since"], time.min)

    def clean_until(self) -> datetime | None:
        return _moment(self.cleaned_data["until"], time.max)

    def clean_as_of(self) -> datetime | None:
        return _moment(self.cleaned_data["as_of"], time.max)

    def clean_weights(self) -> Weights | None:
        return Weights() if self.cleaned_data["weights"] else None


@dataclass(frozen=True)
class Part:
    label: StrOrPromise
    meaning: StrOrPromise
    value: float | None


@page(Role.VIEWER, "memory.recalled", transaction=False)
def playground(request: PageRequest) -> HttpResponse:
    asked = bool(request.GET.get("query", "").strip())
    form = RecallForm(request.GET if asked else None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "agents": playable_agents(request)}
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value}
        with form_errors(request, form):
            actor = asker(request)
            recalled = recall(actor=actor, request=_as_recall(given))
            with_entities(actor, [hit.memory for hit in recalled.hits])
            context |= {
                "recalled": recalled,
                "hits": [(hit, _parts(hit.ranked, threaded=bool(hit.memory.thread))) for hit in recalled.hits],
                "curl": as_curl("memories/recall", {name: _as_json(value) for name, value in given.items()}),
            }
    return show(request, "playground/memories.html", context)


def _moment(day: date | None, at: time) -> datetime | None:
    return datetime.combine(day, at, timezone.get_current_timezone()) if day else None


def _as_recall(given: Mapping[str, Any]) -> Recall:
    options = dict(given)
    narrowing = {name: options.pop(name) for name in ("categories", "since", "until") if name in options}
    criteria = Criteria(filter=parse_filter(options.pop("filter", {})), **narrowing)
    return Recall(**options, criteria=criteria)


def _as_json(value: Any) -> Any:
    if isinstance(value, Weights):
        return asdict(value)
    return value.isoformat() if isinstance(value, datetime) else value


def _parts(ranked: Ranked, *, threaded: bool) -> list[Part]:
    return [
        Part(*PARTS[name], ranked.parts[name])
        for name in PARTS
        if name in ranked.parts and (threaded or name not in OF_THREADS)
    ]
