"""A package index on loopback, made of a folder's files."""

import base64
import contextlib
import hashlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

USER, PASSWORD = "reader", "open-sesame"


def page(folder, project):
    """Every file is marked as yanked if its folder is named so."""

    def link(file):
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        yanked = " data-yanked" * (folder.name == "yanked")
        return f'<a href="/files/{file.name}#sha256={digest}"{yanked}>{file.name}</a>'

    def project_of(file):
        return (parse_wheel_filename if file.suffix == ".whl" else parse_sdist_filename)(file.name)

    own = [file for file in folder.iterdir() if project_of(file)[0] == canonicalize_name(project)]
    return f"<!DOCTYPE html>{''.join(map(link, own))}".encode()


@contextlib.contextmanager
def serve(folder, needs_login=False, certificate=None, damage=b""):
    """Yield the address. It takes a proxy's requests too, and answers them itself."""
    login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, name = unquote(urlsplit(self.path).path).strip("/").split("/")
            if needs_login and self.headers["Authorization"] != login:
                return self.send_error(401)
            body = page(folder, name) if kind == "simple" else (folder / name).read_bytes() + damage
            self.send_response(200)
            self.send_header("Content-Type", "text/html" if kind == "simple" else "application/zip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def with_login(address, password=PASSWORD):
    return address.replace("://", f"://{USER}:{password}@")
