import ctypes
import os
import subprocess
import sys

import pytest
from packaging.version import Version

from pytensor_bench.environments import installs, object_cache
from pytensor_bench.revisions.revision import Libraries
from pytensor_bench.system import cache, housekeeping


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


@pytest.mark.skipif(sys.platform != "linux", reason="only there are the headers precompiled")
def test_a_precompiled_header_gives_the_same_code_and_follows_the_revisions_headers(tmp_path):
    def built(revision, header, compile_with):
        site = tmp_path / revision / "site"
        (site / "numpy").mkdir(parents=True)
        (site / "numpy/arrayscalars.h").write_text(f"#pragma once\nconst int OWN = {header};")
        source, output = site.with_name("mod.cpp"), site.with_name("m.so")
        source.write_text(
            "#include <vector>\n#include <numpy/arrayscalars.h>\n"
            f'extern "C" int f() {{ return std::vector<int>(OWN).size(); }} // {revision}'
        )
        arguments = ["g++", "-shared", "-O3", "-fPIC", f"-I{site}", "-o", str(output), str(source)]
        assert compile_with(site, arguments) == 0
        return ctypes.CDLL(str(output)).f(), output.read_bytes()

    def cached(site, arguments):
        return object_cache.main(str(tmp_path / "objects/stack"), str(site), *arguments)

    plain = built("plain", 3, lambda _, arguments: subprocess.call(arguments))
    assert built("first", 3, cached) == built("same", 3, cached) == plain
    assert len(list(tmp_path.glob("headers/stack/*.gch"))) == 1
    assert built("other", 4, cached)[0] == 4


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


def test_shrinking_keeps_what_the_last_job_used(tmp_path, monkeypatch, shell):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    for kind in ("stacks", "extensions"):
        cache.entry(kind, "used", lambda _: None)
        os.utime(cache.entry(kind, "idle", lambda _: None) / ".complete", (1, 1))
    objects = tmp_path / "objects" / cache.digest("a stack")
    objects.mkdir(parents=True)
    for age, name in enumerate(("idle", "used")):
        with (objects / name).open("wb") as file:
            file.truncate(housekeeping.FILES["objects"][1] // 10)
        os.utime(file.name, (age, age))
    assert shell.bench("cache", "--shrink").returncode == 0
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/????")}
    assert left == {"stacks/used", "extensions/used", "extensions/idle"}
    assert [path.name for path in objects.iterdir()] == ["used"]
