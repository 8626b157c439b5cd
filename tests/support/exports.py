"""Reading an export back, and an S3 server on loopback."""

import json
import os
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEYS = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYID",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_SESSION_TOKEN": "made-up-token",
}


def manifest(folder):
    return json.loads((folder / "datapackage.json").read_text(encoding="utf-8"))


def resources(folder):
    return {resource["name"]: resource for resource in manifest(folder)["resources"]}


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def manifest_errors(descriptor):
    import frictionless

    return [error.note for error in frictionless.Package.metadata_validate(descriptor)]


def data_errors(folder, skip=()):
    import frictionless

    report = frictionless.validate(str(folder / "datapackage.json"), skip_errors=list(skip))
    return [error.message for each in (report, *report.tasks) for error in each.errors]


@pytest.fixture(scope="session")
def s3_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path):
    """A client of the empty bucket `lake`, with the environment set as a user's would be."""
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": str(tmp_path / "no-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "no-keys"),
        "BOTO_CONFIG": str(tmp_path / "no-config"),
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in (settings | KEYS).items():
        monkeypatch.setenv(name, value)
    client = boto3.Session().client("s3")
    client.create_bucket(Bucket="lake")
    yield client
    for key in keys(client):
        client.delete_object(Bucket="lake", Key=key)


@contextmanager
def particular_store(refuses, status, code):
    """A proxy before the `s3` fixture's server that refuses some PUTs, by their headers."""
    behind, refused = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://"), []

    class Proxy(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def pass_on(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "PUT" and refuses(self.headers):
                refused.append(self.path)
                text = f"<Error><Code>{code}</Code></Error>".encode()
                return self.answer(status, [("Content-Length", len(text))], text)
            with closing(HTTPConnection(behind)) as server:
                server.request(self.command, self.path, sent, dict(self.headers))
                found = server.getresponse()
                return self.answer(found.status, found.getheaders(), found.read())

        def answer(self, status, headers, content):
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = pass_on

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy, pytest.MonkeyPatch.context() as env:
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        env.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{proxy.server_port}")
        try:
            yield refused
        finally:
            proxy.shutdown()


def keys(client):
    return [each["Key"] for each in client.list_objects_v2(Bucket="lake").get("Contents", ())]


def body(client, key):
    return client.get_object(Bucket="lake", Key=key)["Body"].read()
