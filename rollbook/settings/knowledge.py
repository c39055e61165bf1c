"""Document ingestion."""

from rollbook.settings.environment import env
from rollbook_core.base.limits import MB

PARSE_SECONDS = env.positive("ROLLBOOK_PARSE_SECONDS", 900)
PARSE_MEMORY_BYTES = env.positive("ROLLBOOK_PARSE_MEMORY_MB", 1_000) * MB
FETCH_SECONDS = env.positive("ROLLBOOK_FETCH_SECONDS", 60)
CHUNK_TOKENS = env.positive("ROLLBOOK_CHUNK_TOKENS", 256)

FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "knowledge_app.upload_handler.CappedUploadHandler",
]
