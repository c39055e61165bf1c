"""The list of types, and the editor of one."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from entities_app.models import EntityType
from entities_app.selectors.records import access_type, find_records, readable_types, record_counts
from entities_app.services.renaming import Renaming
from entities_app.services.types import MOST_FIELDS, TypeSettings, define_type, delete_type, settings_of
from entities_app.values.fields import Field, FieldType
from entities_app.views.actions import owner_choices
from entities_app.views.wording import refusals_on
from rollbook_core.base.errors import Invalid, StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import CommaList
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.sentences import said
from rollbook_core.tenants.models import Role

# A type's definition as a form, with one small form for each of its fields.


Choices = list[tuple[str, str]]
THIS_TYPE = "/"
"""Stands for a type that is still being named. No name holds a slash."""
MOST_RENAMED = 50
"""Of a field's choices, since a form holds only so many inputs. The API renames any."""
_TYPE_LABELS = {
    FieldType.TEXT: gettext_lazy("Text"),
    FieldType.NUMBER: gettext_lazy("Number"),
    FieldType.MONEY: gettext_lazy("Money"),
    FieldType.DATE: gettext_lazy("Date"),
    FieldType.EMAIL: gettext_lazy("Email"),
    FieldType.PHONE: gettext_lazy("Phone"),
    FieldType.CHOICE: gettext_lazy("Choice"),
    FieldType.REFERENCE: gettext_lazy("Reference"),
    FieldType.BOOLEAN: gettext_lazy("Yes or no"),
    FieldType.DATETIME: gettext_lazy("Date and time"),
    FieldType.URL: gettext_lazy("Web address"),
}


class FieldForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), widget=forms.TextInput({"autocomplete": "off"}))
    was = forms.CharField(required=False, widget=forms.HiddenInput)
    type = forms.ChoiceField(
        label=gettext_lazy("Type"),
        choices=[(each.value, _TYPE_LABELS[each]) for each in FieldType],
    )
    choices = CommaList(
        label=gettext_lazy("Choices"), required=False, help_text=gettext_lazy("With commas between them.")
    )
    description = forms.CharField(
        label=gettext_lazy("Description"),
        required=False,
        help_text=gettext_lazy("Optional. Its words help to find values in memories."),
    )
    many = forms.BooleanField(required=False, label=gettext_lazy("Many values"))
    required = forms.BooleanField(label=gettext_lazy("Required"), required=False)
    unique = forms.BooleanField(label=gettext_lazy("Unique"), required=False)

    def __init__(self, data: Any, prefix: str, owners: Choices, targets: Choices, field: Field | None = None) -> None:
        """`field` is the one that this row stands for, as it is stored."""
        super().__init__(data, prefix=prefix, initial=asdict(field) | {"was": field.name} if field else None)
        self.stored_choices = field.choices[:MOST_RENAMED] if field else ()
        for place, choice in enumerate(self.stored_choices):
            self.fields[f"choice{place}"] = forms.CharField(
                required=False, label=_("New name for %(choice)s") % {"choice": choice}
            )
        self.fields["owner"] = forms.ChoiceField(
            label=_("Owner"), required=False, choices=[("", _("The record's owner")), *owners]
        )
        self.fields["target"] = forms.ChoiceField(required=False, label=_("Refers to"), choices=targets)

    def new_names(self) -> list[forms.BoundField]:
        return [self[f"choice{place}"] for place in range(len(self.stored_choices))]

    def as_renaming(self) -> Renaming:
        typed = {choice: self.cleaned_data[f"choice{place}"] for place, choice in enumerate(self.stored_choices)}
        return Renaming(self.cleaned_data["was"] or None, {old: new for old, new in typed.items() if new})

    def as_field(self, type_name: str) -> Field:
        """The page hides `choices` and `target` where they do not apply, so there they do not count."""
        given = {name: self.cleaned_data[name] for name in Field.__annotations__}
        choices = dict.fromkeys(self.as_renaming().choices.get(choice, choice) for choice in given["choices"])
        target = type_name if given["target"] == THIS_TYPE else given["target"]
        settled = {
            "choices": tuple(choices) if given["type"] == FieldType.CHOICE else (),
            "target": target if target and given["type"] == FieldType.REFERENCE else None,
            "owner": given["owner"] or None,
        }
        return Field(**given | settled)


class TypeForm(forms.Form):
    """The page posts `row` once for each field, in their order, with the prefix of that field's inputs."""

    name = forms.CharField(
        label=gettext_lazy("Name"),
        help_text=gettext_lazy("What agents call it, such as project. It cannot be changed later."),
    )
    version = forms.IntegerField(min_value=0, widget=forms.HiddenInput)
    archive_after_days = forms.IntegerField(
        label=gettext_lazy("Archive after days"),
        required=False,
        help_text=gettext_lazy("Counted from a record's last change. Leave it blank to archive only by hand."),
    )

    def __init__(self, request: PageRequest, entity_type: EntityType | None) -> None:
        data = request.POST.copy() if request.method == "POST" else None
        now = settings_of(entity_type) if entity_type else TypeSettings([])
        named = {"name": entity_type.name, "version": entity_type.version} if entity_type else {"version": 0}
        super().__init__(data, initial=vars(now) | named)
        self.fields["name"].disabled = entity_type is not None
        # An owner who has been disabled stays on offer while the type still names them.
        present = [(name, name) for name in (now.default_owner, *(field.owner for field in now.fields)) if name]
        owners = sorted({*owner_choices(blank="")[1:], *present})
        self.fields["default_owner"] = forms.ChoiceField(
            label=_("Default owner"),
            required=False,
            choices=[("", _("Whoever creates the record")), *owners],
            help_text=_("With a default owner, only they or an admin create records."),
        )
        targets = [("", _("Any type")), *((each.name, each.name) for each in readable_types(request.actor))]
        targets += [] if entity_type else [(THIS_TYPE, _("This type"))]
        stored = {field.name: field for field in now.fields}
        self.blank_row = FieldForm(None, "__row__", owners, targets)
        if data is None:
            self.rows = [FieldForm(None, f"f{n}", owners, targets, field) for n, field in enumerate(now.fields)]
        else:
            self.rows = [
                FieldForm(data, row, owners, targets, stored.get(data.get(f"{row}-was", "")))
                for row in data.getlist("row")[: MOST_FIELDS + 1]
            ]

    def clean(self) -> None:
        if [row for row in self.rows if not row.is_valid()]:
            raise forms.ValidationError(_("Nothing was saved. Correct the fields that are marked below."))

    def as_settings(self) -> TypeSettings:
        given = self.cleaned_data
        fields = [row.as_field(given["name"]) for row in self.rows]
        return TypeSettings(fields, given["default_owner"] or None, given["archive_after_days"])

    def mark_rows(self, errors: dict[str, list[str]]) -> None:
        """Put a refusal of `fields.2.name` beside that input."""
        for place, row in enumerate(self.rows):
            for name in row.fields:
                for message in errors.get(f"fields.{place}.{name}", ()):
                    row.add_error(name, said(message))


@page(Role.VIEWER, "entity_type.listed")
def type_list(request: PageRequest) -> HttpResponse:
    counts = record_counts(request.actor)
    rows = [(each, counts.get(each.id, 0)) for each in readable_types(request.actor)]
    return show(request, "entities/types.html", {"rows": rows})


@page(Role.ADMIN, "entity_type.created", methods=FORM)
def add_type(request: PageRequest) -> HttpResponse:
    return _editor(request, None)


@page(Role.ADMIN, "entity_type.updated", methods=FORM)
def edit_type(request: PageRequest, type: str) -> HttpResponse:
    with request.actor.transaction():
        entity_type = access_type(request.actor, type)
    return _editor(request, entity_type)


@page(Role.ADMIN, "entity_type.deleted", methods=POST)
def remove_type(request: PageRequest, type: str) -> HttpResponse:
    delete_type(actor=request.actor, name=type)
    return go_to(request, "entity-types", toast=_("Deleted the type %(type)s.") % {"type": type})


def _editor(request: PageRequest, entity_type: EntityType | None) -> HttpResponse:
    with request.actor.transaction():
        form = TypeForm(request, entity_type)
    context: dict[str, Any] = {"type": entity_type, "form": form}
    if form.is_valid():
        with refusals_on(request, form, {"type": "name"}):
            saved = _define(request, form, new=entity_type is None)
            return go_to(request, "entities", saved.name, toast=_("Saved the type %(name)s.") % {"name": saved.name})
        if refusal := request.refusal:
            form.mark_rows(refusal.errors)
            with request.actor.transaction():
                context["in_the_way"] = find_records(request.actor, refusal.extra.get("examples", ())).values()
        if entity_type and isinstance(refusal, StaleVersion):
            context["conflict"] = True
            form.data["version"] = str(entity_type.version)
    return show(request, "entities/type.html", context)


def _define(request: PageRequest, form: TypeForm, *, new: bool) -> EntityType:
    name, version = form.cleaned_data["name"], 0 if new else form.cleaned_data["version"]
    renamings = [row.as_renaming() for row in form.rows]
    try:
        return define_type(
            actor=request.actor, name=name, settings=form.as_settings(), renamings=renamings, if_match=version
        )
    except StaleVersion:
        if new:
            raise Invalid.field("name", "There is a type with this name already.") from None
        raise
