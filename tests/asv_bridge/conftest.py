import contextlib
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def browse(new_page):
    """Open what stock `asv preview` serves."""

    @contextlib.contextmanager
    def open_site(shell, config):
        command = [Path(sys.executable).with_name("asv"), "preview", "--config", config]
        server = subprocess.Popen(command, cwd=shell.folder, stdout=subprocess.PIPE, text=True)
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            page = new_page(address)
            page.goto(address)
            yield page
        finally:
            server.send_signal(signal.SIGTERM)
            server.communicate()

    return open_site
