import hashlib

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from rollbook_core.audit.models import Version
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.models import PublicModel, TenantModel


class Collection(PublicModel):
    """Documents that are granted together. Its `public_id` names its partition of the index, so a rename is cheap."""

    id_prefix = "col"

    name = models.TextField(db_collation="C")
    shared = models.BooleanField(default=True)
    embedder = models.TextField(blank=True)
    """The name of an embedding provider, or blank for the tenant's own embedder."""
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="collection_name_unique")]


class CollectionVersion(Version):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "version"], name="collection_version_unique")]


class Site(PublicModel):
    """A sitemap or a start page, whose pages are kept as documents of a collection."""

    id_prefix = "sit"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sites", db_index=False)
    url = models.TextField()
    max_pages = models.PositiveIntegerField()
    refresh_hours = models.PositiveIntegerField(null=True)
    left_out = ArrayField(models.TextField(), default=list)
    """The `url_digest` of each page that was deleted or erased by hand, so that no refresh brings it back."""
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.JSONField(null=True)
    """What the last refresh that reached its end did."""
    error = models.JSONField(null=True)
    refreshed_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def is_refreshing(self) -> bool:
        return self.job is not None and self.job.status in (Job.Status.QUEUED, Job.Status.RUNNING)

    @property
    def status(self) -> str:
        return "refreshing" if self.is_refreshing else "failed" if self.error else "ready"


def url_digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:32]


class Document(PublicModel):
    id_prefix = "doc"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents", db_index=False)
    title = models.TextField(db_collation="C")
    title_edited = models.BooleanField(default=False, db_default=False)
    """Then it no longer follows the name of a file or a page."""
    site = models.ForeignKey(Site, models.SET_NULL, null=True, related_name="documents")
    latest = models.ForeignKey("DocumentVersion", models.DO_NOTHING, related_name="+")
    """The last upload, whatever became of it."""
    served = models.ForeignKey("DocumentVersion", models.DO_NOTHING, null=True, related_name="+")
    """The newest version that was read to its end. Searches find this one alone."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["collection", "title"], name="document_title_unique")]


class DocumentVersion(Version):
    """One upload, and how reading it went. `source` is the URL that it was fetched from."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        PROCESSING = "processing"
        READY = "ready"
        FAILED = "failed"
        SKIPPED = "skipped"
        """A newer version was ready first. The latest one is never skipped."""

    UNFINISHED = (Status.QUEUED, Status.PROCESSING)
    OF_LATEST = (*UNFINISHED, Status.READY, Status.FAILED)

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions", db_index=False)
    status = models.TextField(choices=Status, default=Status.QUEUED)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    stored_as = models.TextField(blank=True)
    """The original's name in the storage; blank until a URL has been fetched. A retry shares its forerunner's."""
    file_name = models.TextField(blank=True)
    charset = models.TextField(blank=True)
    size = models.BigIntegerField(default=0)
    sha256 = models.TextField(blank=True)
    chunk_count = models.PositiveIntegerField(default=0)
    """0 until all its chunks are written."""
    hidden = models.BooleanField(default=False)
    """It is not served, yet the index may hold chunks of it, which searches must leave out."""
    warnings = ArrayField(models.TextField(), default=list)
    error = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "version"], name="document_version_unique")]
        indexes = [models.Index(fields=["tenant"], condition=models.Q(hidden=True), name="document_version_hidden")]

    @property
    def encoding(self) -> str | None:
        """The one that the uploader named. `charset` is what a server said."""
        return (self.state or {}).get("encoding")

    @property
    def unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def ocr_progress(self) -> dict[str, int] | None:
        """The `page` that OCR is reading, of so many `pages`."""
        return self.job.checkpoint.get("ocr") if self.job and self.unfinished else None

    @property
    def progress(self) -> float:
        return self.job.progress if self.job and self.unfinished else float(not self.unfinished)


class Chunk(PublicModel):
    """A passage of one version. It stays after that version is replaced, so a receipt can show what was served."""

    id_prefix = "chk"
    KIND = "chunk"
    """Its name in the search index and on receipts."""

    version = models.ForeignKey(DocumentVersion, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField()
    content = models.TextField()
    page = models.PositiveIntegerField(null=True)
    locator = models.TextField(blank=True)
    ocr = models.BooleanField(default=False, db_default=False)
    context = models.TextField(blank=True)
    """The title and heading that it stands under, which find it too."""
    digest = models.BigIntegerField()
    """Of `indexed_text`. An equal chunk in the next version takes over this one's vector."""

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["version", "position"], name="chunk_position_unique")]
        indexes = [models.Index(fields=["version", "digest"], name="chunk_by_digest")]

    @property
    def indexed_text(self) -> str:
        """The context comes last, so that it is what an embedder leaves unread if its window is full."""
        return f"{self.content}\n\n{self.context}".rstrip()

    @property
    def citation(self) -> str:
        """One line, such as `Handbook.pdf, page 4, Refunds`. Load the chunk with `version__document`."""
        parts = [self.version.document.title, self.page and f"page {self.page}", self.locator]
        return ", ".join(part for part in parts if part)


class LooseFile(TenantModel):
    """A stored file that no document owns, not yet or no longer. The row outlasts a crash, so the file does not."""

    stored_as = models.TextField()
    remove_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "remove_at"], name="loose_file_by_time")]
