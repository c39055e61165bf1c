"""What each column of a file is for, as a form."""

import json
from typing import Any

from django import forms

from entities_app.models import EntityType
from entities_app.services.importing import Column, ImportOptions, Preview
from entities_app.values.fields import RESERVED_NAMES
from entities_app.views.labels import label_of

_OWN_PARTS = {"name": "Record name", "key": "Record key", "aliases": "Aliases"}


class SpellingForm(forms.Form):
    """The options that settle an ambiguous column."""

    date_order = forms.ChoiceField(
        label="Dates",
        required=False,
        choices=[
            ("", "As the file shows"),
            ("dmy", "Day first: 31/03/2025"),
            ("mdy", "Month first: 03/31/2025"),
            ("ymd", "Year first: 25/03/31"),
        ],
    )
    decimal_mark = forms.ChoiceField(
        label="Numbers",
        required=False,
        choices=[("", "As the file shows"), (".", "Decimal point: 1,234.5"), (",", "Decimal comma: 1.234,5")],
    )


class MappingForm(SpellingForm):
    """A column's choice is the list of its targets, in JSON, since a name or a key may also fill a field."""

    def __init__(
        self,
        data: Any,
        entity_type: EntityType,
        preview: Preview,
        options: ImportOptions,
        owners: list[tuple[str, str]],
    ) -> None:
        super().__init__(data, initial=vars(options))
        self.type, self.preview = entity_type, preview
        self.fields["owner"] = forms.ChoiceField(
            required=False,
            choices=owners,
            help_text="Owns the new records. Changes to records that someone else owns become proposals.",
        )
        for place, column in enumerate(preview.columns):
            self.fields[f"column-{place}"] = forms.ChoiceField(
                label=f"Import {column.name} as",
                choices=[(json.dumps(targets), label) for targets, label in self._choices(column)],
                initial=json.dumps(column.targets),
            )

    def rows(self) -> list[tuple[Column, list[str], forms.BoundField]]:
        """Each column, with its first values and its choice."""
        return [
            (column, [row[place] for row in self.preview.samples if row[place]], self[f"column-{place}"])
            for place, column in enumerate(self.preview.columns)
        ]

    def as_options(self, *, dry_run: bool) -> ImportOptions:
        given = self.cleaned_data
        chosen = {column.name: json.loads(given[f"column-{n}"]) for n, column in enumerate(self.preview.columns)}
        also = {f"{target}_column": heading for heading, targets in chosen.items() for target in targets[1:]}
        return ImportOptions(
            type=self.type.name,
            key_column=also.get("key_column"),
            name_column=also.get("name_column"),
            mapping={heading: next(iter(targets), None) for heading, targets in chosen.items()},
            owner=given["owner"] or None,
            create_fields=True,
            dry_run=dry_run,
            sheet=self.preview.sheet or None,
            date_order=given["date_order"] or None,
            decimal_mark=given["decimal_mark"] or None,
        )

    def _choices(self, column: Column) -> list[tuple[list[str], str]]:
        labels = _OWN_PARTS | {name: label_of(name) for name in self.type.fields}
        choices = [([], "Leave out"), *(([target], label) for target, label in labels.items())]
        if len(column.targets) > 1:
            choices.append((column.targets, " + ".join(labels.get(target, target) for target in column.targets)))
        heading = " ".join(column.name.split())
        if heading.casefold() not in {name.casefold() for name in (*RESERVED_NAMES, *self.type.fields)}:
            choices.append(([heading], "New text field"))
        return choices
