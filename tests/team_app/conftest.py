import email
import email.policy
import re
import socketserver
import threading

import pytest


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(text, policy=email.policy.default))
            refused = verb == b"RCPT" and self.server.refusing
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else b"550 no\r\n" if refused else b"250 ok\r\n")


class Mailbox(socketserver.TCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Smtp)
        self.messages, self.refusing = [], False

    def to(self, address):
        return [message for message in self.messages if message["To"] == address]

    def link(self, address):
        """The link in the latest message to this address."""
        return re.search(r"http\S+", self.to(address)[-1].get_content())[0]


@pytest.fixture
def mailbox(settings):
    """A mail server on loopback, which the product is set to use."""
    with Mailbox() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        yield server
        server.shutdown()
