import pytest

from pytensor_bench.model.finding import Finding
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.system import bundle
from pytensor_bench.system.errors import BenchError


def read(tmp_path, content):
    (tmp_path / "accepted.toml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return Accepted.read(tmp_path / "accepted.toml")


def test_the_shipped_file_accepts_nothing():
    assert Accepted.read(bundle.ROOT / "accepted.toml") == Accepted()


def test_a_byte_order_mark_crlf_and_comments_change_nothing(tmp_path):
    clean = '[[accepted]]\ncommit = "abcdef0"\nreason = "é"\n'
    messy = "\ufeff# Why\r\n" + clean.replace("\n", "  # a note\r\n")
    assert read(tmp_path, messy) == read(tmp_path, clean) != Accepted()


def test_only_the_named_commits_slowdowns_of_the_named_series_are_accepted(tmp_path, made):
    before, after, other = made.commits[:3]
    text = f'[[accepted]]\ncommit = "{after[:8]}"\nreason = "worth it"\nbenchmarks = "time_c"'
    accepted = read(tmp_path, text)

    def reason(series="a.B.time_c", verdict="slower", commit=after):
        finding = Finding("step", verdict, before, commit, [commit], series=series)
        return accepted.reason(finding, str)

    assert reason() == "worth it"
    assert reason("a.B.time_jax") is reason(verdict="broken") is reason(commit=other) is None


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("[[accepted", "not TOML"),
        (b"\xff\xfe[", "UTF-8"),
        ('[accepted]\ncommit = "abcdef0"', "only .*accepted"),
        ('[[accepted]]\ncommit = "abcdef0"', "entry 1 has no reason"),
        ('[[accepted]]\ncommit = "main"\nreason = "x"', "7 letters"),
        ('[[accepted]]\ncommit = 1234567\nreason = "x"', "in quotes"),
        ('[[accepted]]\ncommit = "3.1.2"\nreason = "x"\nbenchmark = "y"', "no key benchmark"),
        ('[[accepted]]\ncommit = "3.1.2"\nreason = "x"\nbenchmarks = "("', "regular expression"),
        pytest.param("#" * (2 << 20), "larger than 1 MiB", id="huge"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, content, complaint):
    with pytest.raises(BenchError, match=complaint):
        read(tmp_path, content)
