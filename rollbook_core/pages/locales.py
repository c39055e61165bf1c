"""The language and the time zone of a page: those that the person chose, or else their browser's."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from urllib.parse import unquote
from zoneinfo import available_timezones

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.utils.cache import patch_vary_headers
from django.utils.functional import lazy
from django.views.decorators.cache import cache_control
from django.views.i18n import JavaScriptCatalog
from django_stubs_ext import StrOrPromise

from rollbook_core.tenants.models import User

ZONE_COOKIE = "rollbook_zone"
# Programs get English and UTC, whatever their headers say.
_FOR_PROGRAMS = (
    *("/api/", "/mcp", "/mem0/", "/oauth/token", "/oauth/register", "/.well-known/"),
    *("/healthz", "/readyz", "/metrics", "/words/"),
)

Respond = Callable[[HttpRequest], HttpResponse]


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def local(moment: datetime) -> datetime:
    """In the page's zone, unless that would carry it off either end of the calendar."""
    with suppress(OverflowError):
        return timezone.localtime(moment)
    return moment


def in_zone(text: StrOrPromise) -> StrOrPromise:
    """The text with the page's zone in place of `%(zone)s`, whenever it is shown."""
    return lazy(lambda: str(text) % {"zone": timezone.get_current_timezone_name()}, str)()


def locale_middleware(get_response: Respond) -> Respond:
    def respond(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(_FOR_PROGRAMS):
            return get_response(request)
        user = request.user if isinstance(request.user, User) else User()
        language = user.language or translation.get_language_from_request(request)
        zone = user.time_zone or unquote(request.COOKIES.get(ZONE_COOKIE, ""))
        with translation.override(language), timezone.override(zone if zone in time_zones() else None):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return respond


@cache_control(max_age=3600)
def scripts_words(request: HttpRequest, language: str) -> HttpResponse:
    if language not in dict(settings.LANGUAGES):
        raise Http404
    with translation.override(language):
        return JavaScriptCatalog(packages=["rollbook_core.pages"]).get(request)
