"""`make test-recovery` runs this folder, whose tests replace whole databases and so share none with the others."""


def succeeds(installation, *arguments, **variables):
    result = installation.run(*map(str, arguments), **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(installation, *arguments, **variables):
    """The one line that says why."""
    result = installation.run(*map(str, arguments), **variables)
    assert result.returncode == 1, result.stdout
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr.splitlines()[-1]


def call(server, method, path, body=None):
    reply = server.request(method, f"/api/v1{path}", body)
    assert reply.status < 300, reply.text
    return reply.json() if reply.text else None
