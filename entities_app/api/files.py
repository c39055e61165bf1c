"""Records in and out as files."""

from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.api.shapes import NOTE_CHARACTERS, SelectionQuery, SortQuery, as_order, json_text
from entities_app.selectors.listing import OLDEST_FIRST, Selection
from entities_app.services.exporting import FORMATS, export_records
from entities_app.services.importing import ImportOptions, import_file
from entities_app.services.importing.mapping import NEW, SKIP
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Input, Label, OptionalText, Text
from rollbook_core.api.outputs import JobOutput
from rollbook_core.reading.tables import DATE_ORDERS, DECIMAL_MARKS

JSON = "application/json"
EXPORTS = {
    (200, *(kind.partition(";")[0] for kind, _ in FORMATS.values() if kind != JSON)): OpenApiTypes.BINARY,
    (200, JSON): {"type": "array", "items": {"type": "object"}},
}


class MappingText(Text):
    def to_internal_value(self, data: Any) -> Any:
        return serializers.DictField(child=OptionalText()).run_validation(json_text(super().to_internal_value(data)))


class DecisionsText(Text):
    def to_internal_value(self, data: Any) -> Any:
        decisions = serializers.DictField(child=Text()).run_validation(json_text(super().to_internal_value(data)))
        for row, decision in decisions.items():
            if not row.isdecimal() or not (decision in (NEW, SKIP) or "/" in decision):
                raise serializers.ValidationError(f'For the number of a row, give "{NEW}", "{SKIP}" or a type/key.')
        return decisions


class EntityImportInput(Input):
    file = serializers.FileField(help_text="CSV, TSV, Excel, JSON, JSON Lines or vCard.")
    type = Label()
    key_column = Label(required=False)
    name_column = Label(required=False)
    mapping = MappingText(required=False, help_text='JSON: `{"column": "field"}`; null leaves a column out.')
    owner = Label(required=False, help_text="Owns the new records; theirs are changed without a proposal.")
    create_fields = serializers.BooleanField(default=False, help_text="An unmatched column becomes a text field.")
    dry_run = serializers.BooleanField(default=False)
    sheet = Label(required=False)
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)
    decimal_mark = serializers.ChoiceField(DECIMAL_MARKS, required=False)
    encoding = Label(required=False, help_text="Of a text file, such as `windows-1258`. The default is to detect it.")
    source = OptionalText(max_length=NOTE_CHARACTERS, help_text="The default is the file's name.")
    decisions = DecisionsText(
        required=False, help_text='JSON that answers `questions` by row: `{"2": "new", "3": "skip", "4": "type/key"}`.'
    )
    create_unsure = serializers.BooleanField(default=False, help_text="Unsure rows without a decision are new records.")
    overwrite = serializers.BooleanField(default=False, help_text="Also replace values that were edited since.")
    replace_lists = serializers.BooleanField(default=False, help_text="A list loses the values that its cell lacks.")


class EntityExportQuery(SelectionQuery, SortQuery):
    type = Label()
    sort = Label(default=OLDEST_FIRST, help_text="As in a list.")
    format = serializers.ChoiceField(list(FORMATS), default="csv")


class EntityImport(APIView):
    parser_classes = [MultiPartParser]

    @endpoint("import.started", body=EntityImportInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Import a table of records.

        The job's result counts the rows `created`, `updated`, `unchanged` and `proposed`, and lists their `changes`.
        Rows that `failed` are not written, and are in `errors`. The `unsure` among them are also in `questions`.
        """
        file = call.body.pop("file")
        job = import_file(actor=call.actor, file=file, options=ImportOptions(**call.body))
        return Response(JobOutput(job).data, status=202)


class EntityExport(APIView):
    @endpoint("entity_type.exported", query=EntityExportQuery, answers=EXPORTS, transaction=False)
    def get(self, call: Call) -> StreamingHttpResponse:
        """Download a type's records."""
        format, order = call.query.pop("format"), as_order(call)
        export = export_records(actor=call.actor, selection=Selection(**call.query), format=format, order=order)
        disposition = content_disposition_header(True, export.file_name) or ""
        return StreamingHttpResponse(export.chunks, export.content_type, headers={"Content-Disposition": disposition})
