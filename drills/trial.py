"""One drill's share of the cluster, and what must hold after every drill."""

from collections import Counter
from datetime import UTC, datetime

from drills.caller import Caller
from drills.cluster import Cluster
from drills.expectations import eventually, expect
from drills.ledger import Ledger


class Trial:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._began = datetime.now(UTC)
        self.local, self.remote = Ledger(cluster.caller(cluster.local)), Ledger(cluster.caller(cluster.remote))
        self.ledgers = [self.local, self.remote]

    @property
    def writes(self) -> int:
        return sum(len(ledger.writes) for ledger in self.ledgers)

    @property
    def setbacks(self) -> Counter[str]:
        return self.local.caller.setbacks + self.remote.caller.setbacks

    def jobs(self, condition: str = "true") -> int:
        """How many of the jobs that were made during this trial meet an SQL condition."""
        sql = f"SELECT FROM jobs_job WHERE created_at >= %s AND ({condition})"
        return len(self.cluster.database.as_superuser(sql, self._began))

    def check(self) -> None:
        """Every job ends well, no acknowledged write is lost or applied twice, the chain verifies, and nothing died."""
        for ledger in self.ledgers:
            ledger.send_again()
        eventually(lambda: not self.jobs("status IN ('queued', 'running')"), "some jobs have not ended.")
        expect(not self.jobs("status = 'failed'"), "Some jobs failed.")
        unembedded = (
            "SELECT FROM search_entry e WHERE (partition, item) NOT IN (SELECT partition, item FROM search_vector)"
        )
        eventually(lambda: not self.cluster.database.as_superuser(unembedded), "some records have no vector.")
        for ledger in self.ledgers:
            ledger.check()
            _check_chain(ledger.caller)
        for process in (*self.cluster.servers, *self.cluster.machines):
            expect(process.child.running(), f"{process.name} has died: {process.child.last_words()}")


def _check_chain(caller: Caller) -> None:
    def sealed() -> bool:
        verdict = caller.get("/audit/verify")
        expect(verdict["ok"], f"The audit chain is broken: {verdict}")
        return not verdict["unsealed"]

    eventually(sealed, "some audit events are not sealed.")
