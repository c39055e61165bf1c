import gc
import re

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connections
from django.db.backends.signals import connection_created
from hypothesis import settings as hypothesis_settings

from rollbook_core.tenants.isolation import READ_BEFORE_THE_TENANT_IS_KNOWN
from rollbook_core.tenants.models import TenantModel
from rollbook_core.tenants.transactions import current_tenant_id
from rollbook_ops.embedded.postgres import running_postgres
from rollbook_ops.environment import home
from tests.cast import Team

pytest_plugins = ["tests.browser", "tests.scripted"]
pytest.register_assert_rewrite("tests.compatibility.contents")

# The same examples on every run and machine, and no deadline for a busy one to miss.
hypothesis_settings.load_profile("ci")

TENANT_TABLES = {m._meta.db_table for m in apps.get_models() if issubclass(m, TenantModel)}
QUERIES_TENANT_TABLE = re.compile(
    "|".join(f'"{name}"' for name in TENANT_TABLES - set(READ_BEFORE_THE_TENANT_IS_KNOWN))
)


def pytest_itemcollected(item):
    """A test that drives a browser or runs the `rollbook` command is slow, and need not say so."""
    if {"chromium", "installation"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Everything imported by now stays until the end, so the garbage collector can leave it alone."""
    gc.freeze()


def fail_outside_a_tenant(execute, sql, params, many, context):
    """Such a query would quietly find nothing, so in tests it fails instead."""
    assert current_tenant_id() or not QUERIES_TENANT_TABLE.search(sql), f"Outside a tenant transaction: {sql}"
    return execute(sql, params, many, context)


def watch_queries(connection, **_):
    if connection.alias == "default" and fail_outside_a_tenant not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, fail_outside_a_tenant)


@pytest.fixture(scope="session")
def database(django_db_blocker):
    """A throwaway PostgreSQL for the whole run. Use this, or `team`, in place of pytest-django's `db`."""
    with running_postgres(home, durable=False), django_db_blocker.unblock():
        call_command("migrate", verbosity=0)
        connection_created.connect(watch_queries)
        yield
        connections.close_all()
        connections["default"].close_pool()


@pytest.fixture
def team(database):
    return Team()


@pytest.fixture
def other_team(database):
    return Team()


@pytest.fixture
def agent(team):
    """An agent named `scout`, with the default grants."""
    return team.agent("scout")
