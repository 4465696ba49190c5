import contextlib
import functools
import http.server
import threading

import pytest

from tests.site import made_up


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return made_up.everything(tmp_path_factory.mktemp("site é") / "bench")


@pytest.fixture
def visit(site, new_page):
    def open_page(name, made=site, **options):
        root = (made.folder / "html").as_uri()
        page = new_page(root, **options)
        page.goto(f"{root}/commits/{name}")
        return page

    return open_page


@pytest.fixture
def serve():
    """Gives the address at which a folder is served."""
    with contextlib.ExitStack() as stack:

        def start(folder):
            handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
            server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/"

        yield start
