"""Several agents try random writes. A plain model of the rules says which must land, and what must result."""

import itertools

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.entities_app.records import create, define

pytestmark = pytest.mark.slow

FIELD_OWNERS = {"progress": "cy"}
AGENTS = st.sampled_from(["ann", "bo", "cy"])
RECORDS = st.sampled_from([0, 1])
WORDS = st.sampled_from(["red", "green", "blue"])
EDITS = st.one_of(
    st.builds(lambda f, v: {"attributes": {f: v}}, st.sampled_from(["goal", "progress"]), WORDS | st.none()),
    st.builds(lambda verb, word: {verb: {"tags": [word]}}, st.sampled_from(["append", "remove"]), WORDS),
)


def field_of(edit):
    return next(iter(next(iter(edit.values()))))


def edited(attributes, edit):
    result = attributes | edit.get("attributes", {})
    tags = dict.fromkeys([*result.get("tags", []), *edit.get("append", {}).get("tags", [])])
    result["tags"] = [tag for tag in tags if tag not in edit.get("remove", {}).get("tags", [])]
    return {name: value for name, value in result.items() if value}


def replayed(history):
    """Apply each version's differences in turn, checking that its writer owned what it changed."""
    state = {"aliases": []}
    for version in history:
        for change in version["differences"]:
            name = change["path"].removeprefix("attributes.")
            assert state.get(name) == change["before"]
            if version["version"] > 1 and not version["override"]:
                assert version["actor"] == FIELD_OWNERS.get(name, state["owner"])
        state |= {change["path"].removeprefix("attributes."): change["after"] for change in version["differences"]}
    return {name: value for name, value in state.items() if value is not None}


class Record:
    def __init__(self, reference, owner):
        self.reference, self.path, self.owner = reference, f"/entities/{reference}", owner
        self.attributes = {}

    def writer(self, field):
        return FIELD_OWNERS.get(field, self.owner)


def test_no_write_by_a_non_owner_lands_and_history_replays_to_the_record(team):
    agents = {name: team.agent(name) for name in ("ann", "bo", "cy")}
    define(team, "project", goal="text", progress={"owner": "cy"}, tags={"many": True})
    numbers, outcomes = itertools.count(), set()

    def attempt(kind, name, allowed, method, path, body):
        response = agents[name].send(method, path, body)
        assert response.status_code == (200 if allowed else 403), response.content
        outcomes.add((kind, allowed))
        return allowed

    class Writers(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            keys = [create(agents["ann"], f"P{next(numbers)}", "project")["key"] for _ in range(2)]
            self.records = [Record(f"project/{key}", "ann") for key in keys]
            self.waiting = {}

        @rule(name=AGENTS, place=RECORDS, edit=EDITS)
        def write(self, name, place, edit):
            record = self.records[place]
            if attempt("write", name, name == record.writer(field_of(edit)), "PATCH", record.path, edit):
                record.attributes = edited(record.attributes, edit)

        @rule(place=RECORDS, edit=EDITS)
        def override(self, place, edit):
            record = self.records[place]
            team.admin.patch(record.path, edit | {"override": "A correction"})
            record.attributes = edited(record.attributes, edit)

        @rule(name=AGENTS, place=RECORDS, edit=EDITS)
        def propose(self, name, place, edit):
            record = self.records[place]
            self.waiting[agents[name].post(f"{record.path}/proposals", edit)["id"]] = (record, edit)

        @precondition(lambda self: self.waiting)
        @rule(name=AGENTS)
        def accept(self, name):
            id, (record, edit) = next(iter(self.waiting.items()))
            allowed = name == record.writer(field_of(edit))
            if attempt("accept", name, allowed, "POST", f"/proposals/{id}/accept", {"force": True}):
                record.attributes = edited(record.attributes, edit)
                del self.waiting[id]

        @rule(name=AGENTS, place=RECORDS, to=AGENTS)
        def transfer(self, name, place, to):
            record = self.records[place]
            if attempt("transfer", name, name == record.owner, "POST", f"{record.path}/transfer", {"owner": to}):
                record.owner = to

        @rule(name=AGENTS, place=RECORDS, pick=st.integers(0, 20))
        def revert(self, name, place, pick):
            record = self.records[place]
            history = team.admin.all(f"{record.path}/history")
            versions = [each for each in history if each["action"] not in ("entity.merged", "entity.absorbed")]
            version = versions[pick % len(versions)]
            old = version["attributes"]
            fields = [field for field in old | record.attributes if old.get(field) != record.attributes.get(field)]
            allowed = {name} == (set(map(record.writer, fields)) or {record.owner})
            if attempt("revert", name, allowed, "POST", f"{record.path}/revert", {"version": version["version"]}):
                record.attributes = old

        @rule(name=AGENTS, place=RECORDS)
        def merge_and_part(self, name, place):
            merged, survivor = self.records[place], self.records[1 - place]
            writers = {
                merged.owner,
                survivor.owner,
                *map(survivor.writer, merged.attributes.keys() - survivor.attributes),
            }
            version = team.admin.get(merged.path)["version"]
            if attempt("merge", name, writers == {name}, "POST", f"{merged.path}/merge", {"into": survivor.reference}):
                agents[name].post(f"{merged.path}/revert", {"version": version})

        @invariant()
        def records_are_what_the_rules_allow(self):
            stored = [(each["owner"], each["attributes"]) for each in team.admin.get("/entities", limit=2)["results"]]
            assert stored == [(record.owner, record.attributes) for record in reversed(self.records)]

        def teardown(self):
            for record in self.records:
                state = replayed(team.admin.all(f"{record.path}/history"))
                own_parts = {part: state.pop(part, None) for part in ("name", "aliases", "owner")}
                assert (own_parts["owner"], state) == (record.owner, record.attributes)

    options = {
        "deadline": None,
        "database": None,
        "phases": [Phase.generate],
        "suppress_health_check": list(HealthCheck),
    }
    run_state_machine_as_test(seed(1)(Writers), settings=settings(max_examples=6, stateful_step_count=30, **options))
    assert outcomes == set(itertools.product(["write", "accept", "transfer", "revert", "merge"], [True, False]))
