import logging
import smtplib
import sys
import threading
import warnings

import pytest
from django.db import connection
from django.test import Client

from rollbook_core.base.errors import Unavailable
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import JOB_KINDS, JobKind
from rollbook_ops.monitoring.lines import LineHandler, log_as
from team_app.services import mail

# Neither a constant nor a literal, which the log would rightly take for the words of source code.
marker = "zebra".upper() + "cake"
LIBRARY_TEMPLATE = "Lost %s after %d tries: %r"


def quote_in_a_database_error(*_, **__):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s::int", [marker])


def test_a_request_has_one_line_with_its_id_its_route_and_who_asked(team, agent, log):
    response = agent.send("GET", f"/entities/{marker}/{marker}")
    (line,) = log.lines(request_id=response["X-Request-Id"])
    assert line["route"].startswith("/api/v1/entities/<")
    assert line["logger"] == "rollbook.monitoring.requests"
    assert (line["event"], line["method"], line["status"], line["code"]) == ("request", "GET", 404, "not_found")
    assert (line["tenant"], line["actor"]) == (team.tenant.id, agent.actor.identity.id)


def test_a_page_names_its_member_by_number_and_the_next_line_is_not_the_requests(team, log):
    response = team.signed_in("viewer").get(f"/t/{team.name}/")
    (line,) = log.lines(request_id=response["X-Request-Id"])
    assert (line["route"], line["actor"]) == ("/t/<tenant>/", team.member("viewer").identity_id)
    logging.getLogger("rollbook").warning("later")
    assert "request_id" not in log.lines(event="later")[0]


def test_nothing_that_a_caller_sends_is_logged(team, log, settings):
    agent, visitor = team.agent(marker.lower(), write=[f"/{marker}"]), Client(enforce_csrf_checks=True)
    agent.remember(f"{marker} likes tea.", scope=f"/{marker}", metadata={marker: marker})
    agent.recall(marker)
    agent.post(f"/sessions/{marker}/messages?scope=/{marker}", {"messages": [{"role": "user", "content": marker}]})
    agent.send(
        "POST", "/memories", {"content": marker, marker: marker}, headers={"X-Request-Id": marker, "User-Agent": marker}
    )
    agent.send(marker, f"/{marker}", query={marker: marker})
    team.run_jobs()
    team.signed_in("owner").get(f"/t/{team.name}/memories", {"q": marker})
    visitor.get(team.login_url)
    visitor.get(f"/static/{marker}")
    assert (
        visitor.post(f"/t/{team.name}/memories/new", {marker: marker}, HTTP_ORIGIN=f"http://{marker}").status_code
        == 403
    )
    settings.ALLOWED_HOSTS = ["localhost"]
    assert visitor.post(f"/t/{team.name}/", HTTP_HOST=marker, HTTP_ORIGIN="http://a").status_code in (400, 403)

    assert len(log.lines(event="request")) >= 11
    assert log.lines(logger="django.security.csrf")
    for secret in (marker, team.name, agent.key[-20:], team.admin.key[-20:], team.login_url.rstrip("/")[-20:]):
        assert secret.lower() not in log.getvalue().lower()


def test_a_crash_in_a_route_shows_its_frames_and_its_sqlstate_but_not_the_row(agent, log, monkeypatch):
    monkeypatch.setattr("rollbook_core.api.endpoints.validated", quote_in_a_database_error)
    response = agent.send("GET", "/me")
    crash, request = log.lines(request_id=response["X-Request-Id"], level="error")
    assert (crash["error"], request["status"]) == ("DataError", 500)
    assert "InvalidTextRepresentation (SQLSTATE 22P02)" in crash["exception"]
    assert "in quote_in_a_database_error" in crash["exception"]
    assert marker not in log.getvalue()


def test_a_crash_in_a_page_is_logged_under_its_request_without_its_path(team, log, monkeypatch):
    client = team.signed_in("owner")
    client.raise_request_exception = False
    monkeypatch.setattr("rollbook_core.pages.access.member_actor", quote_in_a_database_error)
    response = client.get(f"/t/{team.name}/", {"q": marker})
    assert log.lines(request_id=response["X-Request-Id"], error="DataError")
    assert marker not in log.getvalue()
    assert team.name not in log.getvalue()


def test_a_jobs_lines_carry_the_request_that_caused_it(team, agent, log, monkeypatch):
    monkeypatch.setitem(JOB_KINDS, "test.crash", JobKind(quote_in_a_database_error, "default", 1, None))
    with team.transaction():
        job = enqueue(actor=agent.actor, kind="test.crash", payload={"text": marker})
    team.run_jobs()
    crash, end = log.lines(request_id="req_test", job=job.public_id, kind="test.crash", tenant=team.tenant.id)
    assert (crash["error"], end["event"], end["status"], end["code"]) == ("DataError", "job", "failed", "error")
    assert marker not in log.getvalue()


def test_a_refused_mail_is_logged_without_its_recipient(log, monkeypatch):
    def refuse(message):
        raise smtplib.SMTPDataError(554, f"Not for {message.to}")

    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    with pytest.raises(Unavailable):
        mail.send("password_reset", f"{marker}@example.com", url="")
    assert log.lines()[0]["event"] == "The mail server did not take a message: SMTPDataError (554)"


def test_a_library_keeps_its_own_words_and_numbers_and_loses_what_it_quotes(log):
    library = logging.getLogger("library")
    library.warning(LIBRARY_TEMPLATE, marker, 3, ConnectionResetError(104, marker))
    library.warning("Task %(name)s failed.", {"name": marker})
    library.warning("Nothing is %s.", "quoted")
    library.warning(" ".join(["Bad", marker, "%s"]), 1)
    library.warning(ValueError(marker))
    lost, task, plain, *withheld = (line["event"] for line in log.lines())
    assert lost == "Lost * after 3 tries: ConnectionResetError (Connection reset by peer)"
    assert (task, plain) == ("Task * failed.", "Nothing is quoted.")
    assert [f"It is from {__name__}, line" in event for event in withheld] == [True, True]
    assert marker not in log.getvalue()


def test_warnings_and_stray_exceptions_become_lines_too(log, monkeypatch, capsys):
    hooks = [(sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook"), (logging, "raiseExceptions")]
    for module, name in [*hooks, (warnings, "showwarning")]:
        monkeypatch.setattr(module, name, getattr(module, name))
    monkeypatch.setattr("rollbook_ops.monitoring.lines._of_this_process", {})
    log_as("worker")
    warnings.warn(marker, stacklevel=1)
    thread = threading.Thread(target=int, args=[marker])
    thread.start()
    thread.join()
    assert f"UserWarning from {__file__}" in log.lines(role="worker", level="warning")[0]["event"]
    assert log.lines(role="worker", error="ValueError")
    assert marker not in log.getvalue() + capsys.readouterr().err


@pytest.mark.parametrize("form", ["json", "text"])
def test_only_debug_mode_shows_an_exceptions_message(form):
    record = logging.makeLogRecord({"name": "rollbook", "levelno": logging.ERROR, "msg": "Two\nlines"})
    record.exc_info = (ValueError, ValueError(marker), None)
    plain = LineHandler(form=form).format(record)
    assert "Two lines" in plain
    assert marker not in plain
    assert marker in LineHandler(form=form, reveal=True).format(record)
