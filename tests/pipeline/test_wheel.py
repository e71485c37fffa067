"""A project made by `stickgen init` from a built wheel, away from the checkout."""

import json
import sys

import pytest

from stickgen.scaffold import TEMPLATE_FILES
from tests.scratch import CHECKOUT, run, shrink

pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built by way of the sdist and put ahead of the checkout on the path; its requirements are already here."""
    folder = tmp_path_factory.mktemp("wheel")
    run(CHECKOUT, sys.executable, "-m", "build", "--no-isolation", "--outdir", str(folder))
    (wheel,) = folder.glob("*.whl")
    run(folder, sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel.name)
    return folder / "site"


def test_a_new_project_runs_and_an_upgrade_invalidates_only_what_changed(installed, tmp_path):
    project = tmp_path / "my project"

    def command(*words, **options):
        return run(project if project.exists() else tmp_path, *words, PYTHONPATH=str(installed), **options)

    command("stickgen", "init", "my project")
    assert command(sys.executable, "-c", "import stickgen; print(stickgen.__file__)").stdout.startswith(str(installed))
    for name in TEMPLATE_FILES:
        assert (project / name).read_bytes() == (CHECKOUT / name).read_bytes()
    shrink(project)
    assert "pretrain@small" in command("stickgen", "run", "pretrain@small", "--dry-run").stdout
    command("dvc", "repro", "pretrain@small")
    (project / "models/small/pretrain").rename(tmp_path / "moved")
    command("stickgen", "generate", "a person waves", "--model", "../moved", "--seconds", "1", "--out", "a wave.html")
    assert (project / "a wave.html").stat().st_size > 1000
    (tmp_path / "moved").rename(project / "models/small/pretrain")

    with (installed / "stickgen/train/batches.py").open("a") as file:
        file.write("A_LATER_RELEASE = True\n")
    command("dvc", "repro", "fingerprint")
    stale = json.loads(command("dvc", "status", "--json", "ingest", "embed", "curate", "pretrain@small").stdout)
    assert list(stale) == ["pretrain@small"]
