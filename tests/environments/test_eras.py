import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from pytensor_bench.environments import eras
from pytensor_bench.revisions.releases import known_uploads


@pytest.mark.parametrize(
    ("version", "name"),
    [
        ("2.26.0", "numpy1"),
        ("2.34.0", "numpy1"),
        ("2.34.0+1.gabc", "numpy2"),
        ("3.4.1", "numpy2"),
        ("99.0.0", eras.all_eras()[-1].name),
    ],
)
def test_a_revision_gets_the_era_of_its_place_among_the_releases(version, name):
    assert eras.fitting(Version(version))[0].name == name


def test_every_known_release_is_inside_an_era():
    for upload in known_uploads():
        era = eras.fitting(upload.version)[0]
        assert era.first <= upload.version <= era.last


def test_neighbours_across_the_boundary_share_an_era_and_distant_releases_do_not():
    assert eras.shared_by(Version("2.34.0"), Version("2.35.0")).name == "numpy2"
    assert eras.shared_by(Version("2.26.4"), Version("3.1.1")) is None


@pytest.mark.parametrize("era", eras.all_eras(), ids=lambda era: era.name)
def test_each_lock_meets_its_requirements(era):
    for requirement in map(Requirement, era.requirements):
        assert era.pinned(requirement.name) in requirement.specifier


def test_a_later_release_keeps_the_lock_while_it_fits():
    newest = eras.all_eras()[-1]
    project = {"requires-python": ">=3.12", "dependencies": ["numpy>=2", "x; python_version<'3'"]}
    assert eras.adapted(newest, project) == newest


def test_a_later_release_changes_only_what_it_demands():
    newest = eras.all_eras()[-1]
    era = eras.adapted(newest, {"requires-python": ">=3.13", "dependencies": ["numpy>=9", "new"]})
    assert (era.python, era.lock) == ("3.13", ())
    assert set(era.requirements) ^ set(newest.requirements) == {
        f"numpy=={newest.pinned('numpy')}",
        "numpy>=9",
        "new",
    }
