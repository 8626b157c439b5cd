"""A real SMTP server and a webhook on loopback, which keep what they are sent."""

import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

SECRET = "s3cr3t-t0ken"


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Posted)
        self.status, self.posts = 200, []
        self.before_answer = lambda: None
        self.status_for = lambda post: self.status
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"

    def taken(self):
        """The title and body of each message since the last call."""
        posts, self.posts = self.posts, []
        return [(post["title"], post["message"]) for post in posts]


class _Posted(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.before_answer()
        if (status := self.server.status_for(post)) == 200:
            self.server.posts.append(post)
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Mailbox:
    def __init__(self, port):
        self.refuses, self.mails = False, []
        self.url = f"mailto://127.0.0.1:{port}?from=duck@example.org&to={SECRET}@example.org"

    async def handle_DATA(self, _server, _session, envelope):
        if self.refuses:
            return "451 Try again later"
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def taken(self):
        mails, self.mails = self.mails, []
        return [(mail["Subject"], mail.get_body(["plain"]).get_content()) for mail in mails]


@pytest.fixture
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mailbox():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box = Mailbox(port)
    server = Controller(box, hostname="127.0.0.1", port=port, ready_timeout=120)
    server.start()
    yield box
    server.stop()
