"""What `stickgen run` does when nothing goes wrong."""

import json
import shutil
import tarfile
import zipfile

import pytest
import yaml

from tests.cloud.bench import STAGES, wait_for
from tests.cloud.standin import s3
from tests.cloud.standin.service import A4000, A5000, API_KEY
from tests.scratch import run


def test_stages_on_one_tier_share_a_pod_and_are_locked_as_dvc_itself_would(bench, tmp_path):
    bench.configure({"stages.prepare.tier": "cpu"})
    local = shutil.copytree(bench.root, tmp_path / "local")
    said = bench.stickgen("run", answer="y\n")
    assert said.index("Worst case: $10.00") < said.index("Go ahead?") < said.index("train wrote models/train")
    assert "live, Secure Cloud" in said and "To send:" in said and "so far" in said
    assert bench.gpus() == [None, A4000]
    assert bench.attempts() == [(stage, "done") for stage in STAGES]
    bench.assert_current(*STAGES)
    bench.assert_settled()
    assert json.loads((bench.control / "train.environment").read_text())["STICKGEN_DEVICE"] == "cuda"
    assert len(json.loads(bench.project.metrics("paid").read_text())["attempts"]) == 4
    assert not list(bench.volume.folder.glob("stickgen/*/resume/*"))

    run(local, "dvc", "repro")
    locks = [yaml.safe_load((folder / "dvc.lock").read_text()) for folder in (local, bench.root)]
    assert locks[0] == locks[1]
    assert "Everything is up to date" in bench.stickgen("run")


def test_only_what_is_stale_runs_and_each_content_travels_once(bench):
    bench.stickgen("run", "train", "--yes")
    assert bench.stale() == {"left", "right"}
    (bench.root / "data/raw/takes.txt").write_text("uncommitted\n")
    bench.stickgen("run", "left", "--single-item", "--yes")
    assert [len(bench.starts(stage)) for stage in STAGES] == [1, 1, 1, 0]
    bench.stickgen("run", "left", "--yes")
    assert (bench.root / "models/left/result.txt").read_text() == "uncommitted\nprepare\ntrain\nleft\n"
    bench.stickgen("run", "train", "--force", "--yes")
    assert [len(bench.starts(stage)) for stage in STAGES] == [3, 3, 2, 0]
    sent = [key for key in bench.service.uploads if "/dvc/" in key]
    assert len(sent) == len(set(sent)) == 8  # Two versions of the takes, and six files of code and settings.
    bench.assert_settled()


def test_nothing_is_rented_for_what_dvc_would_skip_or_restore(bench):
    bench.stickgen("run", "--yes")
    (bench.root / "data/raw/takes.txt").write_text("# Changes no output.\nraw\n")
    bench.stickgen("run", "--yes")
    assert [len(bench.starts(stage)) for stage in STAGES] == [2, 1, 1, 1]
    (bench.root / "data/raw/takes.txt").write_text("raw\n")
    shutil.rmtree(bench.root / "models")
    assert "from DVC's cache" in bench.stickgen("run")
    assert len(bench.pods()) == 2
    bench.assert_current(*STAGES)


def test_a_dry_run_needs_no_key_and_a_no_rents_nothing(bench, monkeypatch, tmp_path):
    bench.configure({"cost.spot_instances": True, "stages.left.tier": "medium"})
    assert "Nothing was rented" in bench.stickgen("run", answer="n\n", fails=True)
    bench.service.calls.clear()
    monkeypatch.delenv("RUNPOD_API_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    said = bench.stickgen("run", "left", "--dry-run")
    assert [line.split()[:5] for line in said.splitlines()[1:4]] == [
        ["1", "prepare", "RTX", "A4000", "0.25"],
        ["1", "train", "RTX", "A4000", "0.25"],
        ["2", "left", "RTX", "A5000", "0.27"],
    ]
    assert "unverified" in said and "withdrawn spot" in said and "To send: at most" in said
    assert "Set RUNPOD_API_KEY" in bench.stickgen("run", "--yes", fails=True)
    assert not (bench.service.calls or bench.service.uploads or bench.pods())


def test_keys_stay_here_even_inside_a_dependency(bench):
    names = (".env", "data/raw/.env", "data/raw/set/.ssh/config", "stickgen/deploy.pem", ".git-credentials", "notes")
    for name in names:
        (bench.root / name).parent.mkdir(parents=True, exist_ok=True)
        (bench.root / name).write_text(f"private {name}")
    assert "Not sent, since they may hold keys: data/raw/.env" in bench.stickgen("run", "prepare", "--yes")
    assert not [file for file in bench.volume.files() if b"private" in file.read_bytes()]
    bench.assert_current("prepare")
    (bench.root / "data/raw/download.txt").write_text(f"token: {API_KEY}")
    assert "data/raw/download.txt holds a RunPod key" in bench.stickgen("run", "prepare", "--yes", fails=True)
    bench.assert_settled()


def test_a_result_whose_inputs_changed_meanwhile_is_kept_but_not_current(bench):
    takes = bench.root / "data/raw/takes.txt"
    bench.hold("prepare")
    bench.stickgen("run", "train", "--yes", "--detach")
    takes.write_text("edited\n")
    bench.release("prepare")
    assert "the inputs of train changed here" in bench.stickgen("attach")
    assert bench.stale() == set(STAGES) and not (bench.root / "models").exists()
    assert next(bench.project.state.glob("kept/*/models/train/result.txt")).read_text() == "raw\nprepare\ntrain\n"
    takes.write_text("raw\n")
    assert run(bench.root, "dvc", "repro", "train").stdout.count("is cached - skipping run") == 2
    bench.assert_current("prepare", "train")


def test_large_data_can_stay_on_the_volume_which_is_then_a_dvc_remote(bench):
    bench.configure({"pod.leave_on_volume": ["data/prepared/"]})
    bench.stickgen("run", "train", "--yes")
    assert not (bench.root / "data/prepared").exists() and (bench.root / "models/train").exists()
    bench.stickgen("volume", "clean", "--all", "--yes")
    bench.stickgen("run", "train", "--single-item", "--force", "--yes")
    bench.stickgen("run", "left", "--yes")
    assert [len(bench.starts(stage)) for stage in STAGES] == [1, 2, 1, 0]
    bench.assert_settled()
    run(bench.root, "dvc", "repro", "--pull", AWS_ACCESS_KEY_ID=s3.ACCESS_KEY, AWS_SECRET_ACCESS_KEY=s3.SECRET_KEY)
    assert [len(bench.starts(stage)) for stage in STAGES] == [1, 2, 1, 1]
    bench.assert_current(*STAGES)


def test_jobs_run_independent_stages_on_pods_of_their_own(bench):
    def release_when_both_run():
        try:
            wait_for(lambda: bench.starts("left") and bench.starts("right"))
        finally:
            bench.release("left")

    bench.hold("left")
    with bench.meanwhile(release_when_both_run):
        bench.stickgen("run", "--jobs", "3", "--yes")
    assert len(bench.pods()) == 2 and bench.service.peak_usd_per_hour == 0.5
    bench.assert_current(*STAGES)
    bench.assert_settled()


def test_jobs_queue_at_the_hourly_cap(bench):
    bench.configure({"cost.max_cost_per_hour": 0.4, "stages.left.tier": "medium", "stages.right.tier": "medium"})
    assert "would pass cost.max_cost_per_hour" in bench.stickgen("run", "--jobs", "3", "--yes")
    assert bench.gpus() == [A4000, A5000, A5000] and bench.service.peak_usd_per_hour == 0.27
    bench.assert_current(*STAGES)
    bench.assert_settled()


def test_a_detached_pod_ends_itself_and_attach_goes_on_from_there(bench):
    bench.configure({"stages.left.tier": "medium"})
    bench.hold("train")
    assert "Detached" in bench.stickgen("run", "left", "--yes", "--detach")
    (pod,) = bench.pods()
    assert [pod.name, "running"] == bench.stickgen("pods").splitlines()[1].split()[:2]
    assert "has yet to finish with" in bench.stickgen("run", "train", "--yes", fails=True)
    assert "still needs the volume" in bench.stickgen("volume", "clean", "--yes", fails=True)
    bench.release("train")
    wait_for(lambda: pod.ended)
    assert ("pod", "DELETE", f"/v2/pods/{pod.id}") in bench.service.calls
    assert "train wrote models/train" in bench.stickgen("attach")
    assert bench.gpus() == [A4000, A5000]
    bench.assert_current("prepare", "train", "left")
    bench.assert_settled()
    assert "no unfinished run" in bench.stickgen("attach")


@pytest.mark.parametrize(("utilisation", "warned"), [(69, True), (70, False)])
def test_an_idle_gpu_gets_one_warning(bench, utilisation, warned):
    def release_after_many_looks():
        bench.wait_at_work("prepare")
        seen = len(bench.service.calls)
        wait_for(lambda: len(bench.service.calls) > seen + 30)
        bench.release("prepare")

    bench.service.utilisation = utilisation
    bench.hold("prepare")
    with bench.meanwhile(release_after_many_looks):
        said = bench.stickgen("run", "prepare", "--yes")
    assert f"GPU {utilisation}%" in said
    assert said.count("prepare keeps its RTX A4000 under 70% busy") == warned


def test_without_auto_shutdown_the_last_pod_stays_until_reaped(bench):
    bench.configure({"cost.auto_shutdown": False, "stages.prepare.tier": "cpu"})
    assert "Left running" in bench.stickgen("run", "train", "--yes")
    bench.assert_current("train")
    assert "running" in bench.stickgen("pods")
    assert [pod.status for pod in bench.pods()] == ["TERMINATED", "RUNNING"]
    bench.stickgen("reap")
    bench.assert_settled()


def test_only_what_the_image_lacks_is_installed_and_only_once(bench, tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "lacking-1.0-py3-none-any.whl", "w") as archive:
        about = "Metadata-Version: 2.1\nName: lacking\nVersion: 1.0\nRequires-Dist: torch\n"
        archive.writestr("lacking.py", "print('lacking is here')")
        archive.writestr("lacking-1.0.dist-info/METADATA", about)
        archive.writestr(
            "lacking-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr("lacking-1.0.dist-info/RECORD", "")
    bench.service.image_environment["PIP_FIND_LINKS"] = str(tmp_path)
    (bench.root / "pyproject.toml").write_text('[project]\ndependencies = ["lacking", "torch>=2.8"]\n')
    graph = yaml.safe_load((bench.root / "dvc.yaml").read_text())
    graph["stages"]["train"]["cmd"] = ["python3 -m lacking", graph["stages"]["train"]["cmd"]]
    (bench.root / "dvc.yaml").write_text(yaml.safe_dump(graph))
    bench.stickgen("run", "prepare", "--yes")
    wheel.unlink()
    assert "lacking is here" in bench.stickgen("run", "train", "--yes")
    bench.assert_current("prepare", "train")
    (packages,) = bench.volume.folder.glob("stickgen/*/packages/*")
    with tarfile.open(packages) as archive:
        assert "./lacking.py" in archive.getnames() and not [name for name in archive.getnames() if "torch" in name]
    encoders = json.loads((bench.control / "train.environment").read_text())["HF_HOME"]
    assert encoders.startswith(str(bench.volume.folder))


@pytest.mark.parametrize(
    ("changes", "arguments", "words"),
    [
        ({}, ["trian"], "Did you mean `train`?"),
        ({}, ["train", "--single-item"], "data/prepared is needed"),
        ({"pod.imgae": "x"}, [], "pod.imgae is not a setting. Did you mean `image`?"),
        ({"pod.vcpus": 6}, [], "pod.vcpus is 6, but must be a power of two"),
        ({"pod.send": ["../secrets"]}, [], "paths inside the project"),
        ({"pod.leave_on_volume": ["data/prepard"]}, [], "Did you mean `data/prepared`?"),
        ({"pod.volume": None}, [], "`stickgen volume create` makes one"),
        ({"pod.volume": "gone"}, [], "no network volume gone"),
        ({"tiers.small.gpus": ["NVIDIA L4"]}, [], "offers nothing in the tier of prepare"),
        ({"cost.max_usd_per_run": 0}, [], "cost.max_usd_per_run ($0.00) leaves too little"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_rented(bench, changes, arguments, words):
    bench.configure(changes)
    assert words in bench.stickgen("run", *arguments, "--yes", fails=True)
    assert not bench.pods()
