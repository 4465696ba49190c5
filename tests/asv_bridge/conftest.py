import contextlib
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def browse():
    """Open what stock `asv preview` serves. Any error or outside request fails the test."""

    @contextlib.contextmanager
    def open_site(shell, config):
        command = [Path(sys.executable).with_name("asv"), "preview", "--config", config]
        server = subprocess.Popen(command, cwd=shell.folder, stdout=subprocess.PIPE, text=True)
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                trouble = []
                page.on("pageerror", trouble.append)
                page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
                page.route(
                    lambda url: not url.startswith(address),
                    lambda route: (trouble.append(route.request.url), route.abort()),
                )
                page.goto(address)
                yield page
                assert not trouble
        finally:
            server.send_signal(signal.SIGTERM)
            server.communicate()

    return open_site
