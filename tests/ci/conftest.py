import pytest

from support import cmake_project, generated


@pytest.fixture
def project(tmp_path):
    """The CMake fixture, with its suites."""
    generated(root := cmake_project(tmp_path), "build/compile_commands.json")
    return root
