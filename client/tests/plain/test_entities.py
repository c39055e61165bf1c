import pytest
from rollbook_client import Conflict, NotOwner, StaleVersion


@pytest.fixture
def customer(agent, unique):
    return agent.entities.create("customer", f"Acme {unique}", key=f"công ty?{unique}", attributes={"tier": "1"})


def test_a_record_is_read_changed_and_found(agent, customer, unique):
    changed = agent.entities.update(customer.reference, attributes={"tier": None}, append={"tags": [unique]})
    assert changed.attributes == {"tags": [unique]}
    assert agent.entities.get(customer.reference, as_of=customer.updated_at).attributes == {"tier": "1"}
    assert agent.entities.search(customer.name)[0].id == customer.id
    assert [each.id for each in agent.entities.list(type="customer", filter={"tags": unique})] == [customer.id]
    with pytest.raises(StaleVersion):
        agent.entities.update(customer.reference, name="Late", version=customer.version)
    with pytest.raises(Conflict):
        agent.entities.create("customer", "Twin", key=customer.key)


def test_modify_starts_again_when_someone_else_wrote_in_between(agent, customer):
    def raise_tier(seen):
        if seen.version == 1:
            agent.entities.update(customer.reference, attributes={"tier": "10"})
        return {"attributes": {"tier": str(int(seen.attributes["tier"]) + 1)}}

    assert agent.entities.modify(customer.reference, raise_tier).attributes == {"tier": "11"}


def test_modify_gives_up_after_its_attempts(agent, customer):
    def always_overtaken(seen):
        agent.entities.update(customer.reference, append={"tags": [str(seen.version)]})
        return {"name": "Never"}

    with pytest.raises(StaleVersion):
        agent.entities.modify(customer.reference, always_overtaken, attempts=2)
    assert agent.entities.get(customer.reference).attributes["tags"] == ["1", "2"]


def test_anyone_but_the_owner_proposes(agent, new_agent, customer):
    other = new_agent()
    with pytest.raises(NotOwner) as refusal:
        other.entities.update(customer.reference, attributes={"tier": "gold"})
    assert refusal.value.owner == agent.me().name
    good, bad, late = (other.entities.propose(customer.reference, attributes={"tier": tier}) for tier in "abc")
    assert len(list(agent.proposals.list(status="pending", owner=customer.owner))) == 3
    assert agent.proposals.reject(bad.id, reason="No.").status == "rejected"
    assert other.proposals.withdraw(late.id).status == "withdrawn"
    assert agent.proposals.accept(good.id).status == "accepted"
    assert other.entities.get(customer.reference).provenance["tier"].proposer == other.me().name
    assert agent.entities.transfer(customer.reference, other.me().name).owner == other.me().name


def test_put_creates_and_then_changes_and_a_namesake_gets_its_own_key(agent, unique):
    versions = [agent.entities.put(f"customer/{unique}", name=unique, attributes={"tier": n}).version for n in "12"]
    assert versions == [1, 2]
    assert agent.entities.create("customer", unique, namesake=True).key != unique
