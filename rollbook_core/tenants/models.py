from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from rollbook_core.base.ids import new_id
from rollbook_core.tenants.transactions import current_tenant_id

SAFE_COUNT = "safe"


class LivingTenants(models.Manager["Tenant"]):
    def get_queryset(self) -> models.QuerySet["Tenant"]:
        return super().get_queryset().filter(deleted_at=None)


class Requirement(models.TextChoices):
    """What a tenant can require of how its members sign in."""

    SINGLE_SIGN_ON = "sso"
    SECOND_FACTOR = "second_factor"


class Tenant(models.Model):
    id = models.AutoField(primary_key=True)
    name = models.TextField(unique=True)
    quotas = models.JSONField(default=dict)
    """What the operator set in place of the server's defaults, by resource. Null stands for no limit."""
    tokenizer = models.TextField(db_default=SAFE_COUNT, default=SAFE_COUNT)
    """How a context counts tokens, unless its request says."""
    requirements = models.JSONField(db_default=[], default=list)
    masking = ArrayField(models.TextField(), db_default=[], default=list)
    """The kinds of secret that are masked in what callers send."""
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)
    """Set while its rows and files are being removed. Only the job that removes them still sees it."""

    objects: ClassVar[LivingTenants] = LivingTenants()


class UsedKey(models.Model):
    """One of the server's keys that a process has written with. See `keyring`."""

    purpose = models.TextField()
    fingerprint = models.TextField()
    first_used_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)
    """From then on, no process needs it."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["purpose", "fingerprint"], name="used_key_unique")]


class TenantModel(models.Model):
    """A row of the tenant whose transaction is open.

    After migrations, `isolation.secure_schema` gives each such table row-level security, and makes its foreign keys
    include the tenant. Indexes should begin with `tenant`, or with a foreign key.
    """

    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, default=current_tenant_id, db_index=False, related_name="+")

    append_only: ClassVar[bool] = False
    """Whether the runtime role is denied UPDATE and DELETE."""

    class Meta:
        abstract = True


def unchecked_tenant() -> "models.ForeignKey[Tenant, Tenant]":
    """For rows that come by the thousand, and whose tenant another of their foreign keys includes.

    Checking it again for each row takes a lock on the tenant's, which all its writers would share.
    """
    return models.ForeignKey(
        Tenant, models.DO_NOTHING, default=current_tenant_id, db_index=False, db_constraint=False, related_name="+"
    )


class PublicIdField(models.TextField):  # type: ignore[type-arg]
    """The id that callers see, made when the row is first saved unless an import brings one."""

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        if add and not getattr(model_instance, self.attname):
            setattr(model_instance, self.attname, new_id(model_instance.id_prefix))  # type: ignore[attr-defined]
        return str(getattr(model_instance, self.attname))


class PublicModel(TenantModel):
    """A row that the API names. A subclass's `Meta` extends this one, and keeps its `unique_together`."""

    public_id: "models.TextField[str, str]" = PublicIdField(db_collation="C", editable=False)

    id_prefix: ClassVar[str]

    class Meta:
        abstract = True
        unique_together = [("tenant", "public_id")]


class User(AbstractBaseUser):
    """A person, who may be a member of several tenants."""

    email = models.EmailField(db_index=True)
    """Not unique: an address that nobody has proved is only a claim, and a claim must not shut its holder out."""
    is_active = models.BooleanField(default=True)
    language = models.TextField(blank=True, db_default="", default="")
    time_zone = models.TextField(blank=True, db_default="", default="")
    """Both are blank until the person chooses, and then follow the browser."""
    last_language = models.TextField(blank=True, db_default="", default="")
    """Of the latest sign-in, for mail."""
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"


class Identity(TenantModel):
    """An actor as authors, owners and events refer to it. It outlives the member or agent, so history keeps names."""

    class Kind(models.TextChoices):
        AGENT = "agent"
        MEMBER = "member"
        SYSTEM = "system"

    SYSTEM_NAME = "system"

    kind = models.TextField(choices=Kind)
    name = models.TextField(db_collation="C")
    """An agent's name or a member's email address."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="identity_name_unique")]


class Role(models.TextChoices):
    """From the fewest rights to the most."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"
    OWNER = "owner"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Member(PublicModel):
    id_prefix = "mbr"

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    identity = models.OneToOneField(Identity, models.PROTECT, related_name="member")
    role = models.TextField(choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="member_unique")]


class Agent(PublicModel):
    id_prefix = "agt"

    identity = models.OneToOneField(Identity, models.PROTECT, related_name="agent")
    description = models.TextField(blank=True)
    admin = models.BooleanField(default=False)
    scopes = models.JSONField(default=list)
    entity_types = models.JSONField(default=list)
    collections = models.JSONField(default=list)
    disabled_at = models.DateTimeField(null=True)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def name(self) -> str:
        return self.identity.name

    @property
    def disabled(self) -> bool:
        return self.disabled_at is not None


class ApiKey(PublicModel):
    """Only a key's hash is stored. `lookup` is the part of the key that finds its row."""

    id_prefix = "key"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    lookup = models.TextField(unique=True)
    digest = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    lifetime = models.DurationField(null=True)
    """How long it was made to live, once a rotation has cut that short. Zero stands for no end."""
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def works(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > timezone.now())


class Tally(TenantModel):
    """How much of a resource is in use, kept while a quota limits it. See `quotas`."""

    resource = models.TextField()
    used = models.BigIntegerField(null=True)
    """Null until it is counted."""
    counted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "resource"], name="tally_unique")]
