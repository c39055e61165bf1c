"""Importing a table of records: keep the file, show how it would be read, then work through it in a job."""

from entities_app.services.importing.mapping import Column, ImportOptions
from entities_app.services.importing.running import IMPORT, Preview, import_file, preview_import, start_import
from entities_app.services.importing.uploads import stage_upload

__all__ = [
    "IMPORT",
    "Column",
    "ImportOptions",
    "Preview",
    "import_file",
    "preview_import",
    "stage_upload",
    "start_import",
]
