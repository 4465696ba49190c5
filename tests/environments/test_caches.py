import ctypes
import os

import pytest
from packaging.version import Version

from pytensor_bench._revisions.revision import Libraries
from pytensor_bench._system import cache, housekeeping
from pytensor_bench.environments import installs, object_cache


def test_an_interrupted_build_is_never_taken_for_a_whole_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("kind", "key", interrupted)
    folder = cache.entry("kind", "key", lambda new: (new / "whole").touch())
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]
    assert cache.entry("kind", "key", interrupted) == folder


def test_a_c_module_is_shared_only_while_its_source_flags_and_headers_are_the_same(tmp_path):
    def answer(revision, source=1, header=10, flag=100):
        site, build = tmp_path / revision / "site", tmp_path / revision / "build"
        for folder in (site, build):
            folder.mkdir(parents=True)
        (site / "own.h").write_text(f"#define HEADER {header}")
        (build / "mod.cpp").write_text(
            f'#include "own.h"\nextern "C" int f() {{ return {source} + HEADER + FLAG; }}'
        )
        arguments = [
            "-shared",
            f"-DFLAG={flag}",
            f"-I{site}",
            "-o",
            build / "m.so",
            build / "mod.cpp",
        ]
        object_cache.main(str(tmp_path / "objects"), str(site), "g++", *map(str, arguments))
        return ctypes.CDLL(str(build / "m.so")).f(), len(list((tmp_path / "objects").iterdir()))

    assert answer("first") == (111, 1)
    assert answer("same") == (111, 1)
    assert answer("source", source=2) == (112, 2)
    assert answer("header", header=20) == (121, 3)
    assert answer("flag", flag=200) == (211, 4)


def test_an_install_that_a_run_holds_is_kept_however_long_it_has_been_idle(
    on_release, tmp_path, monkeypatch
):
    stack = on_release("3.1.2").install.stack
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(installs, "ensure_stack", lambda era: stack)
    monkeypatch.setitem(housekeeping.FOLDERS, "installs", ("", 1))

    def idle_install(number):
        install = installs.ensure_install(Libraries(Version("0"), str(number), ""))
        os.utime(install.folder / ".complete", (number, number))
        return install

    held, dropped = idle_install(1), idle_install(2).folder
    idle_install(3)
    assert (held.site.exists(), dropped.exists()) == (True, False)
    folder = held.folder
    del held
    idle_install(4)
    assert not folder.exists()
