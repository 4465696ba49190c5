import pytest

from scripts.simulation.project import Project


@pytest.fixture
def project():
    """Made-up work called a and b, which one night has measured on the first commit."""
    project = Project("ab")
    project.watch()
    return project


@pytest.fixture
def push(project):
    """A commit with these effects, between two that have none."""

    def push(**effects):
        project.repository.push()
        commit = project.repository.push(**effects)
        project.repository.push()
        return commit

    return push
