"""Two ways into one database: `default` serves as the runtime role, and `owner` migrates."""

from copy import deepcopy

from rollbook.settings.environment import env, home, require_url
from rollbook_core.tenants.connections import RuntimeConnection

RUNTIME_ROLE = env.str("ROLLBOOK_RUNTIME_ROLE", "rollbook_runtime")
DATABASE_POOL_SIZE = env.positive("ROLLBOOK_DATABASE_POOL_SIZE", 20)

require_url("DATABASE_URL", ["postgresql", "postgres"], "postgresql://user:password@host/name")
_runtime = env.db_url_config(env.str("DATABASE_URL", "") or home.database_url)
# A server whose machine is gone closes no connection. With these, TCP notices within about 10 seconds.
_TCP = {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3, "tcp_user_timeout": 10_000}
_runtime["OPTIONS"] = {"connect_timeout": 5, **_TCP, **_runtime.get("OPTIONS", {})}
_runtime["DISABLE_SERVER_SIDE_CURSORS"] = True
_owner = deepcopy(_runtime)
# Behind PgBouncer a client without a name gets that of the one before, and under the runtime's it would see no rows.
_owner["OPTIONS"]["application_name"] = "rollbook-owner"
_runtime["ENGINE"] = "rollbook_core.tenants.backend"
_runtime["OPTIONS"]["pool"] = {
    "connection_class": RuntimeConnection,
    "min_size": 1,
    "max_size": DATABASE_POOL_SIZE,
    # The engine asks again for as long as the pool is only busy.
    "timeout": 0.25,
    # The pool's own retries come ever more seldom. Once it has given up, the next request makes it try at once.
    "reconnect_timeout": 1,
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
