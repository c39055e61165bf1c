from django.db import connections

from rollbook_core.tenants.isolation import OWNER
from rollbook_ops.embedded.warming import load_shared, warm_up


def test_a_rehearsal_prepares_a_recalls_statements_and_leaves_nothing(team, monkeypatch):
    monkeypatch.setattr(connections["default"], "close", lambda: None)
    load_shared()
    warm_up()
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT string_agg(statement, '') FROM pg_prepared_statements")
        (prepared,) = cursor.fetchone()
    assert all(table in prepared for table in ("tenants_apikey", "search_entry", "memory_app_memory", "audit_receipt"))
    with connections[OWNER].cursor() as cursor:
        cursor.execute("SELECT count(*) FROM audit_receipt WHERE tenant_id < 1")
        assert cursor.fetchone() == (0,)
