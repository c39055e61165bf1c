"""The address that users open, and all that follows from it. An `https` one switches on every protection of TLS."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from rollbook.settings.environment import env, home

_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)"

BASE_URL = (env.str("ROLLBOOK_BASE_URL", "").strip() or home.base_url).rstrip("/")
_parts = re.fullmatch(rf"(https?)://{_HOST}(:[0-9]{{1,5}})?", BASE_URL)
if _parts is None:
    raise ImproperlyConfigured(
        "ROLLBOOK_BASE_URL must be a scheme and a host, with no path, as in https://memory.example.com."
    )
_tls = _parts[1] == "https"

ALLOWED_HOSTS = env.list("ROLLBOOK_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]", _parts[2]])
if not all(re.fullmatch(rf"\*|{_HOST}", _host) for _host in ALLOWED_HOSTS):
    raise ImproperlyConfigured(
        "ROLLBOOK_ALLOWED_HOSTS must list host names with no scheme or port, as in memory.example.com,localhost."
    )

CSRF_TRUSTED_ORIGINS = [BASE_URL]
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _tls
# Rollbook speaks plain HTTP, so TLS means a proxy. Whoever sends this header falsely exposes only their own request.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _tls else None
SECURE_SSL_HOST = urlsplit(BASE_URL).netloc
# Probes come past the proxy. A program has sent its key by now, and a redirect would turn its POST into a GET.
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics|mcp)$", r"^api/(?!v1/docs$)"]
_hsts_seconds = env.int("ROLLBOOK_HSTS_SECONDS", 365 * 86_400)
SECURE_HSTS_SECONDS = _hsts_seconds if _tls else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
