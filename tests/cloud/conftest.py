import os
import sys
from pathlib import Path

import pytest

from tests.cloud.fake import s3
from tests.cloud.fake.server import API_KEY, FakeRunPod
from tests.cloud.guard import no_real_runpod  # noqa: F401
from tests.cloud.harness import Harness, tiny_project
from tests.cloud.sshd import SSHD, Sshd


@pytest.fixture
def server(tmp_path, monkeypatch):
    fake_server = FakeRunPod(tmp_path / "runpod")
    variables = {
        "RUNPOD_API_BASE_URL": fake_server.url,
        "RUNPOD_S3_BASE_URL": fake_server.url,
        "RUNPOD_API_KEY": API_KEY,
        "RUNPOD_S3_ACCESS_KEY_ID": s3.ACCESS_KEY,
        "RUNPOD_S3_SECRET_ACCESS_KEY": s3.SECRET_KEY,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    yield fake_server
    fake_server.close()
    assert fake_server.violations == []


@pytest.fixture
def harness_for(server, tmp_path, monkeypatch):
    """Makes the harness for a project's folder."""
    control, harnesses = tmp_path / "control", []
    control.mkdir()
    server.image_environment["CONTROL"] = str(control)
    monkeypatch.setenv("CONTROL", str(control))

    def make(root):
        harnesses.append(Harness(root, server, control))
        return harnesses[-1]

    yield make
    for launcher in (launcher for cloud in harnesses for launcher in cloud.launchers):
        launcher.kill()
        launcher.wait()


@pytest.fixture
def cloud(harness_for, tmp_path):
    return harness_for(tiny_project(tmp_path / "my project"))


@pytest.fixture
def sshd(server, tmp_path, monkeypatch):
    """The host `box`. The user has no RunPod key."""
    if not SSHD:
        pytest.skip("needs OpenSSH's sshd")
    host = Sshd(tmp_path / "sshd", {"CONTROL": tmp_path / "control"})
    monkeypatch.setenv("PATH", f"{host.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    for name in ("RUNPOD_API_KEY", "RUNPOD_S3_ACCESS_KEY_ID", "RUNPOD_S3_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    host.start()
    yield host
    host.close()
    assert not server.calls
