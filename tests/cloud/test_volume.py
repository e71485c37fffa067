"""`stickgen volume` and `stickgen doctor`."""

import os

import pytest

from stickgen.cloud import store
from stickgen.cloud.account import Account
from stickgen.cloud.pod.listing import md5, object_key
from tests.cloud.standin.service import A4000, CENTER, RTX3090


def test_a_volume_is_made_once_where_there_is_stock_and_s3_then_grown_and_deleted(bench):
    volumes = bench.service.volumes
    volumes.clear()
    bench.configure({"pod.volume": None, "training.network_volume.size_gb": 30, "pod.data_center": "EU-SE-1"})
    assert "has no network volumes with the S3 API" in bench.stickgen("volume", "create", "--yes", fails=True)
    bench.configure({"pod.data_center": None})
    assert "30 GB in EU-RO-1 costs $2.10 a month" in bench.stickgen("volume", "create", answer="n\n", fails=True)
    assert not volumes
    for _ in range(2):
        bench.stickgen("volume", "create", "--yes")
    (volume,) = volumes.values()
    assert (volume.size, volume.center) == (30, CENTER)
    assert "cannot shrink" in bench.stickgen("volume", "grow", "20", "--yes", fails=True)
    bench.stickgen("volume", "grow", "40", "--yes")
    assert f"Volume {volume.id}: 40 GB" in bench.stickgen("volume", "show")
    bench.stickgen("volume", "delete", "--yes")
    assert not volumes


def test_clean_deletes_old_versions_of_this_project_only(bench):
    takes, other = bench.root / "data/raw/takes.txt", bench.volume.folder / "stickgen/other/dvc/files/md5/00/11"
    other.parent.mkdir(parents=True)
    other.write_text("another project's")
    bench.stickgen("run", "prepare", "--yes")
    home = bench.volume.folder / Account(bench.project).store.prefix
    old, result = (home / object_key(md5(file)) for file in (takes, bench.root / "data/prepared/result.txt"))
    (home / "resume").mkdir(exist_ok=True)
    (checkpoint := home / "resume/train.tar").write_text("checkpoint")
    takes.write_text("new\n")
    assert "checkpoints" in bench.stickgen("volume", "show")
    bench.stickgen("volume", "clean", "--yes")
    assert [file.exists() for file in (old, result, checkpoint, other)] == [False, True, True, True]
    bench.stickgen("volume", "clean", "--all", "--yes")
    assert bench.volume.files() == [other]


def test_a_large_file_goes_in_parts(bench, monkeypatch, tmp_path):
    monkeypatch.setattr(store, "PART_BYTES", 5 << 20)
    (file := tmp_path / "large").write_bytes(os.urandom(11 << 20))
    volume = Account(bench.project).store
    volume.upload(file, object_key(md5(file)))
    volume.download(md5(file), tmp_path / "back", "large")
    assert (tmp_path / "back").read_bytes() == file.read_bytes()
    assert not bench.service.uploads  # Which counts single PUTs.


@pytest.mark.parametrize("fault", ["reply cut short", "stray denial"])
def test_a_download_outlasts_the_s3_apis_known_slips(bench, tmp_path, fault):
    volume, file = Account(bench.project).store, bench.root / "params.yaml"
    volume.upload(file, object_key(md5(file)))
    bench.service.faults[fault] = 2
    volume.download(md5(file), tmp_path / "back", "params.yaml")
    assert (tmp_path / "back").read_bytes() == file.read_bytes() and not bench.service.faults[fault]


def test_doctor_passes_a_sound_account_and_leaves_nothing(bench):
    said = bench.stickgen("doctor")
    assert "RTX A4000 $0.25, RTX 3090 $0.50 an hour" in said and "PROBLEM" not in said
    assert not bench.pods() and not bench.volume.files()


def test_doctor_names_each_problem(bench, monkeypatch):
    bench.service.sold_out = {A4000, RTX3090}
    bench.service.prices["NVIDIA RTX A5000"] = 3
    bench.configure({"stages.left.tier": "medium"})
    monkeypatch.setenv("RUNPOD_S3_ACCESS_KEY_ID", "user_other")
    said = bench.stickgen("doctor", fails=True)
    for words in ("refused the S3 keys", "in stock in EU-RO-1", "over cost.max_cost_per_hour", "3 of the checks"):
        assert words in said
    bench.volume.center = "EU-SE-1"
    assert "EU-SE-1 is not known to have the S3 API" in bench.stickgen("doctor", fails=True)
    for key, words in (("rpa_wrong", "401: Invalid API key. Check RUNPOD_API_KEY"), ("rpa_wrong\nkey", "line break")):
        monkeypatch.setenv("RUNPOD_API_KEY", key)
        said = bench.stickgen("doctor", fails=True)
        assert words in said and "rpa_wrong" not in said
