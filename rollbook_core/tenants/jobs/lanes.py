"""Each queue has two lanes in the broker, so that one tenant's jobs never hold all of a worker's threads.

A job takes the lane that has its queue's name if its tenant has none running there, and the backlog lane otherwise.
"""


def backlog_lane(queue: str) -> str:
    return f"{queue}-backlog"


def lane_limits(queue: str, threads: int) -> dict[str, int]:
    """A worker takes from a lane while fewer jobs of the queue run than this. One spare thread is for newcomers."""
    return {queue: threads + 1, backlog_lane(queue): threads}
