"""The server's keys. tests/recovery rotates them through the commands."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from rollbook_core.base.errors import Invalid
from rollbook_core.base.keys import Purpose, fingerprint, held_keys, hold_keys
from rollbook_core.providers.admin.services import reencrypt_keys
from rollbook_core.tenants.keyring import keep_only, missing_keys, require_keys
from rollbook_core.tenants.models import UsedKey
from rollbook_ops.home import Home, StartError
from rollbook_ops.keys import as_variables, keys_for
from rollbook_ops.rotation import retire_older_keys
from tests.scripted import KEY


@pytest.fixture
def own_keys(database, settings):
    """The test may change the keys, and the database's record of them."""
    for name in ("SECRET_KEY", "SECRET_KEY_FALLBACKS", "ENCRYPTION_KEYS", "AUDIT_KEYS"):
        setattr(settings, name, getattr(settings, name))
    yield
    UsedKey.objects.all().delete()


def put_in_front(purpose, key):
    hold_keys(purpose, [key, *held_keys(purpose)])
    require_keys()


def test_keys_from_the_environment_leave_the_home_unused(tmp_path, monkeypatch):
    keys = {Purpose.SECRET: ["a,b$", "c", "d"], Purpose.ENCRYPTION: ["e", "f"], Purpose.AUDIT: ["g"]}
    for name, value in as_variables(keys).items():
        monkeypatch.setenv(name, f" {value}\r\n")

    assert {purpose: keys_for(purpose, Home(tmp_path)) for purpose in Purpose} == keys
    assert list(tmp_path.iterdir()) == []


def test_an_emptied_key_file_is_not_taken_for_a_key(tmp_path):
    home = Home(tmp_path)
    (home.folder("secrets") / "audit").write_text("\n")

    with pytest.raises(StartError, match="audit is empty"):
        keys_for(Purpose.AUDIT, home)


@pytest.mark.parametrize("purpose", Purpose)
def test_a_process_must_hold_every_key_that_another_has_written_with(own_keys, purpose):
    require_keys()
    (old,) = held_keys(purpose)

    hold_keys(purpose, ["new"])
    with pytest.raises(ImproperlyConfigured, match=f"{fingerprint(old)}.*{purpose.variable}"):
        require_keys()

    # The steps of a rotation, with processes on both sides of each.
    for keys in ([old, "new"], [old], ["new", old], [old, "new"]):
        hold_keys(purpose, keys)
        require_keys()
    hold_keys(purpose, [old])
    assert fingerprint("new") in missing_keys()[0]


def test_a_providers_key_is_encrypted_again_once_and_still_works(team, chat_model, own_keys):
    put_in_front(Purpose.ENCRYPTION, "new")

    assert reencrypt_keys(actor=team.system) == reencrypt_keys(actor=team.system) == []

    hold_keys(Purpose.ENCRYPTION, ["new"])
    team.admin.post("/providers/chat/test")
    assert chat_model.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
    assert len(team.events(action="provider.reencrypted")) == 1
    hold_keys(Purpose.ENCRYPTION, ["another"])
    assert reencrypt_keys(actor=team.system) == ["chat"]


def test_a_process_left_with_a_retired_key_stores_no_secret(team, scripted, own_keys):
    require_keys()
    (old,) = held_keys(Purpose.ENCRYPTION)
    put_in_front(Purpose.ENCRYPTION, "new")
    keep_only(Purpose.ENCRYPTION, ["new"])
    hold_keys(Purpose.ENCRYPTION, [old, "new"])

    body = {"kind": "chat", "base_url": scripted.base_url, "model": "m", "api_key": KEY}
    assert team.admin.put("/providers/chat", body, 503)["code"] == "retired_key"
    assert team.admin.all("/providers") == []
    with pytest.raises(ImproperlyConfigured, match="first key in ROLLBOOK_ENCRYPTION_KEYS is retired"):
        require_keys()


def test_retiring_from_a_shell_with_the_earlier_order_is_refused(own_keys, tmp_path):
    require_keys()
    put_in_front(Purpose.SECRET, "new")
    hold_keys(Purpose.SECRET, held_keys(Purpose.SECRET)[::-1])

    with pytest.raises(Invalid, match=f"newest secret key is {fingerprint('new')}"):
        retire_older_keys(Purpose.SECRET, Home(tmp_path))


def test_sessions_and_cursors_outlive_a_new_secret_key_until_the_old_one_goes(team, own_keys):
    returning, absent = team.signed_in("admin"), team.signed_in("editor")
    next_page = team.admin.get("/audit", limit=1)["next"]
    page = f"/t/{team.name}/memories"

    put_in_front(Purpose.SECRET, "new")
    assert returning.get(page).status_code == 200
    team.admin.get(next_page)

    hold_keys(Purpose.SECRET, ["new"])
    assert (returning.get(page).status_code, absent.get(page).status_code) == (200, 302)
    team.admin.get(next_page, 400)


def test_a_process_that_missed_a_new_audit_key_says_so_when_it_verifies(team, own_keys):
    old = held_keys(Purpose.AUDIT)
    put_in_front(Purpose.AUDIT, "new")
    team.admin.remember("Tagged with the new key.")
    hold_keys(Purpose.AUDIT, old)

    assert f"lacks the audit key {fingerprint('new')}" in team.admin.get("/audit/verify")["detail"]
