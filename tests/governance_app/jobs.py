"""Starting an undo or an erasure as an admin does, and waiting for its result."""


def finished(team, job):
    team.run_jobs()
    job = team.admin.get(f"/jobs/{job['id']}")
    assert job["status"] == "done", job
    return job["result"]


def undo(team, **body):
    return finished(team, team.admin.post("/undo", body, 202))


def erase(team, **body):
    return finished(team, team.admin.post("/erasures", body, 202))
