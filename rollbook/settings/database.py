"""Two ways into one database: `default` serves as the runtime role, and `owner` migrates."""

from copy import deepcopy

from rollbook.settings.environment import env, home
from rollbook_core.tenants.connections import RuntimeConnection

RUNTIME_ROLE = env.str("ROLLBOOK_RUNTIME_ROLE", "rollbook_runtime")

_runtime = env.db_url_config(env.str("DATABASE_URL", "") or home.database_url)
_runtime["OPTIONS"] = {"connect_timeout": 5, **_runtime.get("OPTIONS", {})}
_runtime["DISABLE_SERVER_SIDE_CURSORS"] = True
_owner = deepcopy(_runtime)
_runtime["CONN_HEALTH_CHECKS"] = True
_runtime["OPTIONS"]["pool"] = {
    "connection_class": RuntimeConnection,
    "min_size": 1,
    "max_size": env.int("ROLLBOOK_DATABASE_POOL_SIZE", 20),
    "timeout": 10,
}

DATABASES = {"default": _runtime, "owner": _owner}
DATABASE_ROUTERS = ["rollbook_core.tenants.routers.OwnerMigrates"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The cache counts failed sign-ins. It is in PostgreSQL, so that signing in works while Valkey is away.
CACHE_TABLE = "rollbook_cache"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": CACHE_TABLE,
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
