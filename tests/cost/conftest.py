import gc

import pytest

from tests.cost.projects import bare_project


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The shipped settings with nothing run, as the working directory."""
    monkeypatch.chdir(tmp_path)
    yield bare_project(tmp_path)
    gc.enable()  # `stickgen cost` turns it off for the rest of its process.
