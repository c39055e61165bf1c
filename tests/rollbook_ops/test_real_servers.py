"""Mail, Valkey and PostgreSQL's set-up, each against a real server on loopback."""

import re
import runpy
import socket
import ssl
import subprocess
from contextlib import contextmanager
from email import message_from_bytes, policy

import psycopg
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from kombu import Connection
from kombu.exceptions import OperationalError

from rollbook.settings import team as team_settings
from rollbook.settings.servers import checking_certificates
from rollbook_ops.doctor.services import check_mail, check_processes
from rollbook_ops.embedded.child import wait_until
from rollbook_ops.embedded.programs import program
from rollbook_ops.environment import home
from team_app.services import mail
from tests.certificates import self_signed
from tests.served import CHECKOUT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def certificate(tmp_path):
    return self_signed(tmp_path / "server.pem", "localhost")


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_mail_goes_over_tls_to_a_server_whose_certificate_is_trusted(settings, monkeypatch, certificate, scheme):
    tls, inbox, port = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Inbox(), free_port()
    tls.load_cert_chain(certificate)
    starts_tls = {"tls_context": tls, "require_starttls": True}
    server = Controller(
        inbox,
        "127.0.0.1",
        port,
        authenticator=lambda *given: AuthResult(success=given[-1] == (b"me@x", b"p/w"), handled=False),
        auth_required=True,
        **(starts_tls if scheme == "smtp+tls" else {"ssl_context": tls, "auth_require_tls": False}),
    )

    def findings(login="me%40x:p%2Fw", host="localhost"):
        monkeypatch.setenv("ROLLBOOK_EMAIL_URL", f"{scheme}://{login}@{host}:{port}")
        for name, value in runpy.run_path(team_settings.__file__).items():
            if "MAIL" in name and name.isupper():
                setattr(settings, name, value)
        return " ".join(each.hint for each in check_mail())

    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    server.start()
    try:
        assert "SSL_CERT_FILE" in findings()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "certificate" in findings(host="127.0.0.1")
        assert "password" in findings(login="me:wrong")
        assert findings() == ""
        mail.send(
            "invitation", "lan@example.com", inviter="Đào", tenant="茶馆", role="editor", url="https://x.example/1"
        )
    finally:
        server.stop()
    [sent] = inbox
    assert (sent["To"], "茶馆" in sent["Subject"], "Đào" in sent.get_content()) == ("lan@example.com", True, True)


@contextmanager
def valkey(folder, port, *options):
    command = [program("valkey-server"), "--bind", "127.0.0.1", "--save", "", *map(str, options)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            assert wait_until(lambda: listens(port), 30)
            yield
        finally:
            server.kill()


def test_celery_checks_the_certificate_of_its_valkey(tmp_path, certificate, settings):
    port = free_port()
    files = ["--tls-cert-file", certificate, "--tls-key-file", certificate, "--tls-auth-clients", "no"]

    def connects(url):
        try:
            with Connection(checking_certificates(url)) as connection:
                return connection.ensure_connection(max_retries=0).default_channel.client.ping()
        except OperationalError as error:
            return "CERTIFICATE_VERIFY_FAILED" not in str(error) and error

    with valkey(tmp_path, port, "--port", 0, "--tls-port", port, *files):
        by_name, by_address = (f"rediss://{host}:{port}/0" for host in ("localhost", "127.0.0.1"))
        trusting = f"?ssl_ca_certs={certificate}"
        tried = [by_name, by_address + trusting, by_name + trusting, by_address + "?ssl_cert_reqs=none"]
        assert list(map(connects, tried)) == [False, False, True, True]
        settings.REDIS_URL = checking_certificates(by_name)
        assert "ssl_ca_certs" in next(check_processes()).hint


@pytest.mark.parametrize("number", [0, 1])
def test_a_valkey_in_cluster_mode_is_named(tmp_path, settings, number):
    port = free_port()
    settings.REDIS_URL = f"redis://127.0.0.1:{port}/{number}"
    with valkey(tmp_path, port, "--port", port, "--cluster-enabled", "yes", "--cluster-port", free_port()):
        assert ["cluster mode disabled" in each.msg for each in check_processes()] == [True]


def test_the_manuals_sql_works_for_an_administrator_who_is_no_superuser(database):
    manual = re.search(r"```sql\n(.*?)\\connect", (CHECKOUT / "docs/guides/deployment.md").read_text(), re.DOTALL)[1]
    with psycopg.connect(home.database_url_for("postgres"), autocommit=True) as server:
        server.execute("CREATE ROLE managed CREATEROLE CREATEDB; SET SESSION AUTHORIZATION managed")
        try:
            for statement in manual.replace("rollbook", "theirs").splitlines():
                server.execute(statement)
            assert server.execute("SELECT pg_has_role('theirs_runtime', 'SET')").fetchone() == (True,)
        finally:
            server.execute("RESET SESSION AUTHORIZATION")
            for thing in ("DATABASE IF EXISTS theirs", "ROLE IF EXISTS theirs, theirs_runtime", "ROLE managed"):
                server.execute(f"DROP {thing}")
