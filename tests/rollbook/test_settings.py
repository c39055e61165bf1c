import re
import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from rollbook.settings import core, models, servers, team, web
from rollbook_ops.doctor.configuration import CLIENT_VARIABLES, known_variables
from rollbook_ops.environment import env, require_url
from tests.served import CHECKOUT, Installation

pytestmark = pytest.mark.slow

BASE_URL = "https://memory.example"


def test_an_address_and_a_proxy_are_all_that_the_deployment_check_needs(tmp_path):
    variables = {"ROLLBOOK_BASE_URL": BASE_URL, "ROLLBOOK_TRUSTED_PROXIES": "1"}
    result = Installation(tmp_path, **variables).run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert (result.returncode, result.stderr) == (0, "")
    assert "no issues (2 silenced)" in result.stdout


def test_the_manual_lists_exactly_the_variables_that_are_read(settings):
    variable = re.compile(r"\b(?:ROLLBOOK_[A-Z0-9_]*[A-Z]|DATABASE_URL|REDIS_URL)\b")
    rows = re.findall(r"^\| (`.*?) \|", (CHECKOUT / "docs/reference/configuration.md").read_text(), re.MULTILINE)
    listed = set(variable.findall(" ".join(rows)))
    sources = (file for package in settings.OWN_PACKAGES for file in (CHECKOUT / package).rglob("*.py"))
    named = {name for file in sources for name in variable.findall(file.read_text())} - CLIENT_VARIABLES
    # Some are read only beside another, and the names of others are put together from a prefix.
    prefixes = {"ROLLBOOK_CHAT", "ROLLBOOK_EMBEDDING"}
    assert listed == set(variable.findall(" ".join(known_variables()))) | named - prefixes


def test_the_manual_gives_the_defaults_that_the_code_has(monkeypatch):
    defaults = {}
    read = env.get_value

    def note(name, cast=None, default=None, **options):
        defaults[name] = default
        return read(name, cast, default, **options)

    monkeypatch.setattr(env, "get_value", note)
    for module in (core, models, servers, team):
        runpy.run_path(module.__file__)
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", (CHECKOUT / "docs/reference/configuration.md").read_text(), re.M)
    shown = {name: cell for names, cell in rows for name in re.findall(r"\w+", names)}
    numbers = {name: default for name, default in defaults.items() if isinstance(default, int | float)}
    assert len(numbers) > 30
    for name, default in numbers.items():
        spellings = {f"`{default}`".lower(), f"{default:,}", f"{default / 2**10:g} kB", f"{default / 2**20:g} MB"}
        assert spellings & set(shown[name].removesuffix(" each").split(", ")), name


@pytest.fixture
def behind_tls(monkeypatch, settings, database):
    monkeypatch.setenv("ROLLBOOK_BASE_URL", BASE_URL)
    for name, value in runpy.run_path(web.__file__).items():
        if name.isupper() and not name.startswith("_"):
            setattr(settings, name, value)


def test_behind_tls_pages_move_there_and_cookies_stay_there(behind_tls):
    client = Client(headers={"Host": "memory.example"})
    assert client.get("/accounts/login/")["Location"] == f"{BASE_URL}/accounts/login/"
    page = client.get("/accounts/login/", headers={"X-Forwarded-Proto": "https"})
    assert page["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
    assert page.cookies["rollbook_csrf"]["secure"]


def test_behind_tls_probes_and_programs_may_come_past_the_proxy(behind_tls, agent):
    assert Client().get("/readyz", headers={"Host": "10.0.0.7:8000"}).status_code == 200
    assert agent.send("POST", "/memories", {"content": "Hello."}).status_code == 201


def test_without_tls_nothing_asks_for_it_and_the_proxys_header_is_not_believed():
    loaded = runpy.run_path(web.__file__)
    asking = ("SESSION_COOKIE_SECURE", "SECURE_SSL_REDIRECT", "SECURE_HSTS_SECONDS", "SECURE_PROXY_SSL_HEADER")
    assert [name for name in asking if loaded[name]] == []
    assert "*" not in loaded["ALLOWED_HOSTS"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("BASE_URL", "memory.example"), ("BASE_URL", f"{BASE_URL}/app"), ("ALLOWED_HOSTS", "localhost:8000")],
)
def test_an_address_that_could_not_work_is_refused(monkeypatch, name, value):
    monkeypatch.setenv(f"ROLLBOOK_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=f"ROLLBOOK_{name} must"):
        runpy.run_path(web.__file__)


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        (env.int, " ", 7),
        (env.int, "0", 0),
        (env.float, "1.5", 1.5),
        (env.bool, " ON ", True),
        (env.bool, "no", False),
        (env.str, "$ecret", "$ecret"),
        (env.list, "a, b,", ["a", "b"]),
    ],
)
def test_a_value_is_read_as_it_is_meant(monkeypatch, read, text, value):
    monkeypatch.setenv("EXAMPLE", text)
    assert read("EXAMPLE", default=7) == value


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (env.int, "10MB"),
        (env.int, "-1"),
        (env.float, "5m"),
        (env.float, "nan"),
        (env.bool, "ture"),
        (env.positive, "0"),
    ],
)
def test_a_value_is_not_guessed_at(monkeypatch, read, text):
    monkeypatch.setenv("EXAMPLE", text)
    with pytest.raises(ImproperlyConfigured, match="EXAMPLE must be"):
        read("EXAMPLE", default=7)


def test_only_the_rate_limit_may_be_0(monkeypatch):
    monkeypatch.setenv("ROLLBOOK_LIMIT_REQUESTS_PER_MINUTE", "0")
    assert runpy.run_path(core.__file__)["LIMITS"].requests_per_minute == 0
    monkeypatch.setenv("ROLLBOOK_LIMIT_BODY_BYTES", "0")
    with pytest.raises(ImproperlyConfigured, match="ROLLBOOK_LIMIT_BODY_BYTES must be more than 0"):
        runpy.run_path(core.__file__)


def test_a_url_may_name_several_hosts_or_a_socket_but_not_hold_a_raw_password(monkeypatch):
    for rest in ("me:p%2F@one:5432,two:5433/db", "me:p@[::1]:5433/db", "me:p@/db?host=/run/postgresql"):
        monkeypatch.setenv("EXAMPLE", f"postgresql://{rest}")
        require_url("EXAMPLE", ["postgresql"], "…")
    for rest in ("me:12/34@host/db", "me:p#q@host/db", "me:p@host:port/db"):
        monkeypatch.setenv("EXAMPLE", f"postgresql://{rest}")
        with pytest.raises(ImproperlyConfigured, match="percent-encoded"):
            require_url("EXAMPLE", ["postgresql"], "…")
