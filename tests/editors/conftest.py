import pytest
from editors.project import Project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "mon été")
    yield project
    project.release_runs()
