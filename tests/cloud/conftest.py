import os
import sys
from pathlib import Path

import pytest

from tests.cloud.bench import Bench, tiny_project
from tests.cloud.guard import no_real_runpod  # noqa: F401
from tests.cloud.standin import s3
from tests.cloud.standin.service import API_KEY, StandIn


@pytest.fixture
def service(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "runpod")
    variables = {
        "RUNPOD_API_BASE_URL": stand_in.url,
        "RUNPOD_S3_BASE_URL": stand_in.url,
        "RUNPOD_API_KEY": API_KEY,
        "RUNPOD_S3_ACCESS_KEY_ID": s3.ACCESS_KEY,
        "RUNPOD_S3_SECRET_ACCESS_KEY": s3.SECRET_KEY,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    yield stand_in
    stand_in.close()
    assert stand_in.violations == []


@pytest.fixture
def bench_for(service, tmp_path, monkeypatch):
    """Makes the bench for a project's folder."""
    control, benches = tmp_path / "control", []
    control.mkdir()
    service.image_environment["CONTROL"] = str(control)
    monkeypatch.setenv("CONTROL", str(control))

    def make(root):
        benches.append(Bench(root, service, control))
        return benches[-1]

    yield make
    for launcher in (launcher for bench in benches for launcher in bench.launchers):
        launcher.kill()
        launcher.wait()


@pytest.fixture
def bench(bench_for, tmp_path):
    return bench_for(tiny_project(tmp_path / "my project"))
