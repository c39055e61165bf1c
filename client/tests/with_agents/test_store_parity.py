"""The same random operations give the same answers as on `InMemoryStore`, but for what docs/guides/langgraph.md lists.

Of that list, the order of results, emptied namespaces and items without indexed text are evened out below. Times are
not compared, and no filter is drawn that the two read differently. `test_store.py` pins those.
"""

from random import Random

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from rollbook_client.langgraph import RollbookStore

LABELS = ["a", "A", "ab", "a/b", "a%2Fb", "a b", " a", "%", "_", "*", "Huế", "Hue\u0302\u0301", "用户", "a?b#c", "\\"]
KEYS = ["k", "K", "", " k ", "a/b.c", "é", "e\u0301", "键&=+"]
TEXTS = ["green tea", "Green tea", "cà phê sữa", "绿茶", "1", "two\nlines"]
NUMBERS = [-1, 0, 2, 2.0, 2.5, 10, 9]
ALL = 500


class Draws:
    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice
        labels = self.random.sample(LABELS, 5)
        self.namespaces = [tuple(self.random.choices(labels, k=self.pick([1, 2, 2, 3]))) for _ in range(7)]
        self.addresses = [(self.pick(self.namespaces), self.pick(KEYS)) for _ in range(14)]

    def some(self, **fields):
        return {name: value for name, value in fields.items() if self.random.random() < 0.5}

    def value(self):
        nested = self.some(city=self.pick(TEXTS), floor=self.pick(NUMBERS))
        tags = self.random.sample(TEXTS[:2], self.pick([0, 1, 2]))
        return {"n": self.pick(NUMBERS), **self.some(text=self.pick(TEXTS), at=nested, tags=tags, nothing=None)}

    def filter(self):
        text = self.pick(TEXTS)
        return self.pick(
            [
                None,
                {},
                {"n": self.pick(NUMBERS)},
                {"n": {self.pick(["$gt", "$gte", "$lt", "$lte", "$eq", "$ne"]): self.pick(NUMBERS)}},
                {"n": {"$gte": 0, "$lt": 10}, "text": {"$ne": text}},
                {"text": text},
                {"at": {"city": text}},
                {"tags": self.random.sample(TEXTS[:2], self.pick([0, 1, 2]))},
            ]
        )

    def conditions(self):
        namespace, size = self.pick(self.namespaces), self.pick([1, 2])
        paths = self.some(prefix=namespace[:size], suffix=namespace[-size:])
        return tuple(
            MatchCondition(kind, tuple(self.pick([label, label, "*"]) for label in path))
            for kind, path in paths.items()
        )

    def op(self):
        address, prefix = self.pick(self.addresses), self.pick(self.namespaces)[: self.pick([0, 0, 1, 2])]
        ops = [
            PutOp(*address, self.value(), index=self.pick([None, False, ["text"]])),
            PutOp(*address, None),
            GetOp(*address),
            SearchOp(prefix, self.filter(), limit=ALL),
            SearchOp(prefix, self.filter(), limit=ALL, query=self.pick(TEXTS)),
            ListNamespacesOp(self.conditions(), self.pick([None, 1, 2]), self.pick([2, ALL]), self.pick([0, 0, 1])),
        ]
        return self.random.choices(ops, weights=[7, 2, 3, 4, 1, 3])[0]


def facts(item):
    return item and (item.namespace, item.key, item.value)


def comparable(op, result):
    if isinstance(op, SearchOp):
        return sorted(map(facts, result), key=lambda each: each[:2])
    return facts(result) if isinstance(op, GetOp) else result


def without_empty_namespaces(store):
    kept = InMemoryStore()
    kept.batch([PutOp(*facts(item)) for item in store.search((), limit=ALL)])
    return kept


@pytest.mark.parametrize("seed", range(8))
def test_random_operations_give_the_answers_of_the_stock_store(agent, seed):
    draws, ours, stock = Draws(seed), RollbookStore(agent), InMemoryStore()
    indexed, found = {}, 0
    for _ in range(50):
        ops = [draws.op() for _ in range(draws.pick([1, 1, 2, 5]))]
        listings = without_empty_namespaces(stock)
        for op, got, wanted in zip(ops, ours.batch(ops), stock.batch(ops), strict=True):
            if isinstance(op, ListNamespacesOp):
                wanted = listings.batch([op])[0]
            elif isinstance(op, SearchOp) and op.query:
                wanted = [item for item in wanted if indexed[item.namespace, item.key]]
            assert comparable(op, got) == comparable(op, wanted), op
            found += bool(got)
        for op in ops:
            if isinstance(op, PutOp) and op.value:
                indexed[op.namespace, op.key] = op.index is None or (op.index and "text" in op.value)
    paged = [item for offset in range(0, 15, 3) for item in ours.search((), limit=3, offset=offset)]
    assert comparable(SearchOp(()), paged) == comparable(SearchOp(()), stock.search((), limit=ALL))
    assert found >= 10
