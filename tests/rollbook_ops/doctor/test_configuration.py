import pytest

from rollbook_ops.doctor.configuration import check_configuration

MAIL = {
    "SENDS_MAIL": True,
    "DEFAULT_FROM_EMAIL": "Rollbook <rollbook@memory.example>",
    "EMAIL_HOST": "mail.example",
    "EMAIL_HOST_PASSWORD": "secret",
    "EMAIL_USE_TLS": True,
}


@pytest.fixture(autouse=True)
def in_production(settings):
    settings.BASE_URL, settings.ALLOWED_HOSTS = "https://memory.example", ["memory.example", "localhost"]
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1


@pytest.mark.parametrize(
    "changes",
    [{}, MAIL | {"SIGNUP_OPEN": True}, {"BASE_URL": "http://localhost:8000"}, {"ALLOWED_PRIVATE_HOSTS": ["[::1]:80"]}],
)
def test_sound_settings_draw_no_remark(settings, found, changes):
    for name, value in changes.items():
        setattr(settings, name, value)
    assert found(check_configuration) == {}


@pytest.mark.parametrize(
    ("changes", "level", "fix"),
    [
        ({"DEBUG": True}, "error", "Remove ROLLBOOK_DEBUG"),
        ({"DEBUG": True, "BASE_URL": "http://localhost"}, "warning", "Remove ROLLBOOK_DEBUG"),
        ({"ALLOWED_HOSTS": ["*"]}, "warning", "remove `*`"),
        ({"ALLOWED_HOSTS": ["localhost"]}, "error", "Add memory.example to ROLLBOOK_ALLOWED_HOSTS"),
        ({"BASE_URL": "http://memory.example"}, "warning", "proxy with TLS"),
        ({"ALLAUTH_TRUSTED_PROXY_COUNT": 0}, "warning", "Set ROLLBOOK_TRUSTED_PROXIES"),
        ({"SECRET_KEY": "changeme"}, "warning", "ROLLBOOK_SECRET_KEY"),
        ({"AUDIT_KEYS": ["a" * 64]}, "warning", "ROLLBOOK_AUDIT_KEYS"),
        ({"DATABASE_POOL_SIZE": 2}, "warning", "ROLLBOOK_DATABASE_POOL_SIZE to 8"),
        ({"SIGNUP_OPEN": True}, "warning", "Set ROLLBOOK_EMAIL_URL"),
        (MAIL | {"DEFAULT_FROM_EMAIL": "Rollbook"}, "error", "Set ROLLBOOK_EMAIL_FROM"),
        (MAIL | {"EMAIL_USE_TLS": False}, "warning", "smtp+tls://"),
        ({"ALLOWED_PRIVATE_HOSTS": ["http://gpu:11434"]}, "error", "no scheme"),
    ],
)
def test_each_unsound_setting_is_named_with_its_fix(settings, found, changes, level, fix):
    for name, value in changes.items():
        setattr(settings, name, value)
    (finding,) = found(check_configuration).values()
    assert finding.startswith(level)
    assert fix in finding


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("ROLLBOOK_ENCRYPTION_KEY", "Did you mean ROLLBOOK_ENCRYPTION_KEYS?"),
        ("ROLLBOOK_DATABASE_URL", "Did you mean DATABASE_URL?"),
        ("ROLLBOOK_XYZZY", "has no effect. Remove it."),
        ("ROLLBOOK_WEB_THREADS", "error: ROLLBOOK_WEB_THREADS: 'many' is not a valid integer"),
    ],
)
def test_a_mistyped_variable_is_named(monkeypatch, found, name, said):
    monkeypatch.setenv(name, "many")
    monkeypatch.setenv("ROLLBOOK_API_KEY", "for the client")
    (finding,) = found(check_configuration).values()
    assert said in finding
