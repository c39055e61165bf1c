import pytest
from django.core.exceptions import ImproperlyConfigured

from rollbook_core.base.encryption import CannotDecrypt, decrypt, encrypt


@pytest.mark.parametrize("text", ["sk-secret", "khóa 密钥", "nul\0 and \ud800"])
def test_a_secret_comes_back_and_is_never_stored_the_same_way_twice(settings, text):
    settings.ENCRYPTION_KEYS = ["any string, mật khẩu"]
    token = encrypt(text)
    assert decrypt(token) == text
    assert text not in token
    assert encrypt(text) != token


def test_the_first_key_encrypts_and_older_keys_still_decrypt(settings):
    settings.ENCRYPTION_KEYS = ["old"]
    before = encrypt("before")
    settings.ENCRYPTION_KEYS = ["new", "old"]
    after = encrypt("after")
    assert decrypt(before) == "before"
    settings.ENCRYPTION_KEYS = ["new"]
    assert decrypt(after) == "after"
    with pytest.raises(CannotDecrypt, match="ENCRYPTION_KEYS"):
        decrypt(before)


@pytest.mark.parametrize("token", ["", "not a token", "mã"])
def test_a_damaged_token_raises(settings, token):
    settings.ENCRYPTION_KEYS = ["key"]
    with pytest.raises(CannotDecrypt):
        decrypt(token)


@pytest.mark.parametrize("keys", [[], [""], "a string"])
def test_missing_keys_are_a_configuration_error(settings, keys):
    settings.ENCRYPTION_KEYS = keys
    with pytest.raises(ImproperlyConfigured):
        encrypt("secret")
