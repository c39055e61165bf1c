"""The command on broken installations. test_serve.py has it look at a sound one."""

import socket


def errors(result):
    assert (result.returncode, result.stderr) == (1, "")
    return [line.removeprefix("error").strip() for line in result.stdout.splitlines() if line.startswith("error")]


def test_every_wrong_value_is_named_in_one_run(installation):
    wrong = {
        "ROLLBOOK_BASE_URL": "memory.example",
        "ROLLBOOK_DEBUG": "ture",
        "ROLLBOOK_CHAT_SECONDS": "5m",
        "ROLLBOOK_QUOTA_STORAGE": "lots",
        "ROLLBOOK_LOG_LEVEL": "loud",
        "DATABASE_URL": "postgresql://rollbook:hunter/2@127.0.0.1/rollbook",
    }
    said = errors(installation.run("doctor", ROLLBOOK_S3_BUCKET="files", **wrong))
    assert len(said) == len(wrong) + 1
    for name in (*wrong, "ROLLBOOK_S3_ENDPOINT"):
        assert name in str(said)
    assert "hunter" not in str(said)


def test_with_every_service_away_each_gets_a_sentence_and_no_password_shows(installation):
    # The port is ours while it is bound, and refuses connections since nothing listens.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        result = installation.run(
            "doctor",
            DATABASE_URL=f"postgresql://rollbook:hunter2@{host}/rollbook",
            REDIS_URL=f"redis://:hunter2@{host}/0",
            ROLLBOOK_EMAIL_URL=f"smtp://me:hunter2@{host}",
            ROLLBOOK_S3_ENDPOINT=f"http://{host}",
            ROLLBOOK_S3_BUCKET="files",
            ROLLBOOK_S3_ACCESS_KEY="me",
            ROLLBOOK_S3_SECRET_KEY="hunter2",
            ROLLBOOK_EMBEDDER=str(installation.folder),
            ROLLBOOK_BASE_URL=f"http://{host}",
        )
    assert [line.partition(":")[0] for line in errors(result)] == [
        "Database",
        "Workers",
        "File store",
        "Models",
        "Mail",
    ]
    assert result.stdout.count("Fix: ") == 6
    assert "hunter2" not in result.stdout
    assert "The check stopped" not in result.stdout
