import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from rollbook.settings import models


def load(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"ROLLBOOK_{name}", value)
    return runpy.run_path(models.__file__)


def test_an_openai_key_in_the_environment_sets_up_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-something-else")
    assert load(monkeypatch)["SERVER_PROVIDERS"] == {"chat": None, "embedding": None}


def test_the_operator_names_a_server_wide_model_and_its_cap(monkeypatch):
    loaded = load(monkeypatch, CHAT_BASE_URL="http://gpu:11434/v1/", CHAT_MODEL="qwen3:8b", CHAT_MONTHLY_TOKENS="0")
    assert loaded["SERVER_PROVIDERS"]["chat"] == {"base_url": "http://gpu:11434/v1", "model": "qwen3:8b", "api_key": ""}
    assert loaded["SERVER_CHAT_MONTHLY_TOKENS"] == 0


@pytest.mark.parametrize(
    ("name", "value"), [("MODEL", ""), ("BASE_URL", "gpu:11434"), ("BASE_URL", "http://gpu:x"), ("API_KEY", "sk-…")]
)
def test_a_half_or_badly_named_model_stops_the_start(monkeypatch, name, value):
    variables = {"EMBEDDING_BASE_URL": "http://gpu/v1", "EMBEDDING_MODEL": "m", f"EMBEDDING_{name}": value}
    with pytest.raises(ImproperlyConfigured, match=f"ROLLBOOK_EMBEDDING_{name}"):
        load(monkeypatch, **variables)
