"""Each of pip's ways to say where packages come from, with nothing else to fall back on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from pytensor_bench.environments import eras, stacks
from pytensor_bench.revisions import index
from pytensor_bench.system import cache
from pytensor_bench.system.errors import BenchError
from tests.revisions.served import PASSWORD, serve, with_login

ARCHIVE = "made_up-1.0.tar.gz"


@pytest.fixture(scope="module")
def own_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def pip(monkeypatch, own_cache):
    """Sets pip's variables, in place of all the machine's settings."""

    def configure(**settings):
        for name in list(os.environ):
            if name.upper().startswith("PIP_") or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
                monkeypatch.delenv(name)
        for name, value in {"CONFIG_FILE": os.devnull, "NO_CACHE_DIR": 1, **settings}.items():
            monkeypatch.setenv(f"PIP_{name}", str(value))
        monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(own_cache))
        cache.remove_all("archives")
        index._listing.cache_clear()

    yield configure
    index._listing.cache_clear()


@pytest.fixture
def files(tmp_path):
    (tmp_path / "yanked").mkdir()
    for name in (ARCHIVE, "made_up-2.0-cp27-none-win32.whl", "made_up_too-3.0.tar.gz"):
        (tmp_path / "yanked" / name).write_text(name)
    return tmp_path / "yanked"


def assert_it_is_found():
    assert [each.version for each in index.uploads("made-up")] == [Version("1.0")]
    assert [each.version for each in index.uploads("made-up", r"\.whl")] == [Version("2.0")]
    assert index.source_archive("made-up", Version("1.0")).read_text() == ARCHIVE


def test_an_extra_index_with_credentials_and_a_quiet_pip(pip, files, tmp_path):
    with serve(files, needs_login=True) as address:
        pip(INDEX_URL=tmp_path.as_uri(), EXTRA_INDEX_URL=f"{with_login(address)}/simple", QUIET=3)
        assert_it_is_found()


def test_a_folder_of_files(pip, files):
    pip(NO_INDEX=1, FIND_LINKS=files)
    assert_it_is_found()


def test_an_index_on_the_disk_that_a_config_file_names(pip, files, tmp_path):
    links = "".join(f'<a href="{file.as_uri()}">{file.name}</a>' for file in files.iterdir())
    (tmp_path / "made-up").mkdir()
    (tmp_path / "made-up/index.html").write_text(links)
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {tmp_path.as_uri()}")
    pip(CONFIG_FILE=tmp_path / "pip.conf", INDEX_URL="")
    assert_it_is_found()


def test_a_proxy(pip, files, tmp_path):
    (tmp_path / "empty").mkdir()
    with serve(tmp_path / "empty") as behind, serve(files) as proxy:
        pip(INDEX_URL=f"{behind}/simple", PROXY=proxy)
        assert_it_is_found()


def test_a_certificate_of_ones_own(pip, files, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), names, "-keyout", key, "-out", certificate], check=True)
    key.write_text(key.read_text() + certificate.read_text())
    with serve(files, certificate=key) as address:
        pip(INDEX_URL=f"{address}/simple")
        with pytest.raises(BenchError, match=r"(?i)certificate"):
            index.uploads("made-up")
        pip(INDEX_URL=f"{address}/simple", CERT=certificate)
        assert_it_is_found()


def test_a_wrong_password_is_named_and_is_in_no_message_or_log(pip, files, own_cache):
    with serve(files, needs_login=True) as address:
        pip(INDEX_URL=f"{with_login(address, 'mistyped')}/simple")
        with pytest.raises(BenchError, match="401") as raised:
            index.uploads("made-up")
    logs = [log.read_text() for log in own_cache.glob("logs/*")]
    assert logs and not any("mistyped" in text for text in (str(raised.value), *logs))


def test_a_download_that_does_not_match_its_digest_is_refused(pip, files):
    with serve(files, damage=b"!") as address:
        pip(INDEX_URL=f"{address}/simple")
        with pytest.raises(BenchError, match=r"(?i)hashes"):
            index.source_archive("made-up", Version("1.0"))


def test_no_index_means_none(pip, files):
    with serve(files) as address:
        pip(INDEX_URL=f"{address}/simple", NO_INDEX=1)
        with pytest.raises(BenchError, match="no index or folder"):
            index.uploads("made-up")


def test_an_eras_pip_reads_the_settings_of_our_own_environment(tmp_path, monkeypatch):
    stacks.create_virtualenv(sys.executable, tmp_path / "era")
    (tmp_path / "pip.conf").write_text(f"[install]\nno-index = 1\nfind-links = {tmp_path}/marked")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    with pytest.raises(BenchError) as raised:
        stacks.pip_install(tmp_path / "era/bin/python", ["made-up"], "No.")
    log = Path(str(raised.value).rpartition("Log: ")[2])
    assert f"{tmp_path}/marked" in log.read_text()


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """All that comparing two releases needs."""
    folder, era = tmp_path_factory.mktemp("mirror"), eras.all_eras()[-1]
    download = [stacks.ensure_stack(era).python, "-m", "pip", "download", "--no-deps"]
    subprocess.run([*download, "--dest", folder, *era.lock], check=True)
    for version in ("3.1.1", "3.1.2"):
        archive = index.source_archive("pytensor", Version(version))
        shutil.copy(archive, folder / f"pytensor-{version}.tar.gz")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("is_served", [True, False], ids=["credentials", "folder"])
def test_two_releases_are_compared_from_empty_caches(mirror, pip, shell, tmp_path, is_served):
    with serve(mirror, needs_login=True) as address:
        if is_served:
            pip(INDEX_URL=f"{with_login(address)}/simple")
        else:
            pip(NO_INDEX=1, FIND_LINKS=mirror)
        selection = "-b", r"Fibonacci.time_c\(1000", "--threshold", "20%"
        done = shell.report("compare", "3.1.1", "3.1.2", *selection, PYTENSOR_BENCH_CACHE=tmp_path)
    [row] = done.rows.values()
    assert row["statuses"] == ["ok", "ok"] and row["samples"] and list(tmp_path.glob("stacks/*"))
    assert "warning" not in done.stderr and PASSWORD not in done.output
