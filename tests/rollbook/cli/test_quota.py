import json


def test_the_operator_sets_shows_and_resets_quotas(installation):
    installation.environment["ROLLBOOK_QUOTA_ENTITIES"] = "50"
    installation.create_tenant("acme")

    changed = installation.run("tenant", "quota", "acme", "--storage", "2GB", "--entities", "none", "--json")
    assert [each["limit"] for each in json.loads(changed.stdout).values()] == [None, None, 2**31]

    reset = installation.run("tenant", "quota", "acme", "--entities", "default")
    assert reset.stdout.splitlines()[1] == "entities  0 of 50 (default)"
    assert "whole number" in installation.run("tenant", "quota", "acme", "--memories", "5GB").stderr
