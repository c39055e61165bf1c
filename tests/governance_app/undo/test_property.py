"""Random writes by three agents, then undo of one of them, against a model that knows nothing of versions."""

from itertools import pairwise

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.cast import Team
from tests.governance_app.jobs import undo

pytestmark = pytest.mark.slow

AGENTS = ("ann", "bob", "cyd")
FIELDS = ("tier", "company")
WRITES = st.lists(
    st.tuples(
        st.sampled_from(AGENTS),
        st.sampled_from(["edit", "edit", "forget", "repeat", "set", "set"]),
        st.integers(0, 1),
        st.sampled_from(FIELDS),
    ),
    min_size=8,
    max_size=18,
)


class World:
    """Each memory, and each field of each record, is a list of who wrote it and what it was afterwards."""

    def __init__(self):
        self.team = Team()
        self.agents = {name: self.team.agent(name) for name in AGENTS}
        self.memories, self.fields, self.ids, self.owners = {}, {}, {}, {}

    def write(self, step, name, deed, slot, field):
        if deed == "set":
            self.set_field(name, f"r{slot}", field, f"value {step}")
        else:
            self.write_memory(name, deed, slot, f"Fact number {step}")

    def write_memory(self, name, deed, slot, text):
        api, log = self.agents[name], self.memories.setdefault(slot, [])
        content, alive = log[-1][1] if log else (text, True)
        if not log or (alive and deed == "repeat"):
            self.ids[slot] = api.remember(content, scope="/shared")["id"]
        elif not alive:
            alive = bool(api.post(f"/memories/{self.ids[slot]}/restore", {}))
        elif deed == "forget":
            alive = bool(api.delete(f"/memories/{self.ids[slot]}"))
        else:
            content = api.patch(f"/memories/{self.ids[slot]}", {"content": text})["content"]
        log.append((name, (content, alive)))

    def set_field(self, name, key, field, value):
        api, path, change = self.agents[name], f"/entities/customer/{key}", {"attributes": {field: value}}
        if key not in self.owners:
            self.owners[key] = name
            api.post("/entities", {"type": "customer", "name": key})
        if self.owners[key] == name:
            api.patch(path, change)
        else:
            self.agents[self.owners[key]].post(f"/proposals/{api.post(f'{path}/proposals', change)['id']}/accept")
        self.fields.setdefault((key, field), []).append((name, value))

    def expected(self, undone):
        """Each list without the undone agent's writes at its end. Those that others have written over stay."""

        def last(log):
            return next((value for name, value in reversed(log) if name != undone), None)

        contents = sorted(state[0] for log in self.memories.values() if (state := last(log)) and state[1])
        records = {}
        for key, owner in self.owners.items():
            logs = {field: self.fields.get((key, field), []) for field in FIELDS}
            attributes = {field: value for field, log in logs.items() if (value := last(log))}
            records[key] = (owner == undone and not attributes, attributes)
        return contents, records

    def actual(self):
        records = {key: self.team.admin.get(f"/entities/customer/{key}") for key in self.owners}
        contents = sorted(memory["content"] for memory in self.team.admin.all("/memories"))
        return contents, {key: (record["archived"], record["attributes"]) for key, record in records.items()}

    def overwritten_fields(self, undone):
        """Those in which someone else wrote after the undone agent, even if it then wrote again."""
        return {
            key
            for key, log in self.fields.items()
            if any(one == undone != other for (one, _), (other, _) in pairwise(log))
        }


# Each example makes a tenant, so shrinking a failure would take minutes.
@settings(
    max_examples=10,
    phases=[Phase.explicit, Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@example(writes=[(name, "set", 0, "tier") for name in ("cyd", "ann", "cyd")], undone="cyd")
@given(writes=WRITES, undone=st.sampled_from(AGENTS))
def test_undoing_one_agent_leaves_what_the_others_wrote(database, writes, undone):
    world = World()
    for step, write in enumerate(writes):
        world.write(step, *write)
    preview = undo(world.team, agent=undone, dry_run=True)
    assert world.actual() == world.expected(None)
    result = undo(world.team, agent=undone)
    assert world.actual() == world.expected(undone)
    assert (preview["changes"], preview["conflicts"]) == (result["changes"], result["conflicts"])
    listed = [path for each in result["conflicts"] for path in each["fields"] if path.startswith("attributes.")]
    assert sorted(listed) == sorted(f"attributes.{field}" for _, field in world.overwritten_fields(undone))
    undo(world.team, request_id=result["request_id"])
    assert world.actual() == world.expected(None)
