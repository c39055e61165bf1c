import pytest
from django.core.management import call_command

from tests.served import CHECKOUT

pytestmark = pytest.mark.slow


def test_the_committed_schema_is_valid_and_up_to_date(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "openapi.yaml")

    same = (tmp_path / "openapi.yaml").read_text() == (CHECKOUT / "docs/openapi.yaml").read_text()
    assert same, "The API has changed. Run `make schema`, check the difference, and commit docs/openapi.yaml."
