import os

from rollbook_core.search.cache import COPIES
from rollbook_core.search.terms import term_hash


def test_a_process_that_only_writes_forgets_the_words_that_it_has_read(team, monkeypatch):
    monkeypatch.setattr(COPIES, "_sweeping_in", 0)
    team.admin.post("/entities", {"type": "customer", "name": "Lan Pham", "key": "lan"})
    assert COPIES._sweeping_in == os.getpid()
    assert term_hash.cache_info().currsize

    COPIES.sweep()
    assert not term_hash.cache_info().currsize
