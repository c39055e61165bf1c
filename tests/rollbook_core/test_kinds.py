"""If one of these fails, see "Kinds of data" in docs/architecture.md."""

import pytest
from django.apps import apps

from rollbook_core.kinds import all_kinds, all_tables, register
from rollbook_core.tenants.models import TenantModel
from rollbook_core.tenants.quotas import Resource


def test_every_table_of_a_tenant_belongs_to_one_kind():
    covered = [*(table.model for table in all_tables()), *(model for kind in all_kinds() for model in kind.left_out)]
    models = [model for model in apps.get_models() if issubclass(model, TenantModel)]

    assert sorted(model._meta.label for model in covered) == sorted(model._meta.label for model in models)


def test_every_column_is_exported_or_left_out_with_a_reason():
    for table in all_tables():
        fields = {field.name for field in table.model._meta.concrete_fields} - {"id", "tenant"}
        assert sorted([*table.columns.split(), *table.left_out]) == sorted(fields), table.name


def test_no_two_kinds_share_a_name_a_file_or_a_quota():
    for names in ([kind.name for kind in all_kinds()], [table.name for table in all_tables()]):
        assert len(set(names)) == len(names)
    assert sorted(kind.quota[0] for kind in all_kinds() if kind.quota) == sorted(Resource)


def test_a_kind_that_the_trail_names_says_who_may_see_it():
    assert [kind.name for kind in all_kinds() if kind.naming and not kind.visible] == []


def test_an_app_cannot_take_the_place_of_another():
    with pytest.raises(ValueError, match="has the place 10"):
        register(place=10)
