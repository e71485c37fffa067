import re
import tarfile

import numpy as np
import pytest

from stickgen.data.description import problems
from stickgen.data.sources import scan, scan_around
from stickgen.data.takes import read_takes
from stickgen.errors import StickgenError
from tests.read.rigs import bvh, save
from tests.scratch import SAMPLES, needs_samples


def source(folder, files, rows, texts, at="."):
    for file in files:
        save(folder / file, "")
    lines = [f"./pose_data/{path}_poses.npy,{span},{number:06}.npy\n" for number, (path, span) in enumerate(rows)]
    save(folder / at / "index.csv", "source_path,start_frame,end_frame,new_name\n" + "".join(lines))
    for number, text in enumerate(texts):
        save(folder / at / f"texts/{number:06}.txt", text)
        save(folder / at / f"texts/M{number:06}.txt", "the mirror image#x/X#0.0#0.0")
    return scan(folder)


def spans(found):
    return {entry.file.stem: [(c.text, c.start, c.end) for c in entry.captions] for entry in found.entries}


@pytest.mark.parametrize("file", ["05/05_20.amc", "data/005/05_20.bvh", "CMU/05/05_20_poses.npz", "05_20_stageii.npz"])
@pytest.mark.parametrize("at", [".", "sentences"])
def test_times_count_from_the_rows_start_and_stop_at_its_end(tmp_path, file, at):
    text = "all#a/X#0.0#0.0\npart#a/X#1.0#3.5\nlate#a/X#8.0#12.0\nnan#a/X#0.0#0.0\nodd#a/X#nan#nan\nback#a/X#9.0#4.5\n"
    found = source(tmp_path / "data/raw/cmu", [file], [("CMU/05/05_20", "40,240")], [text], at)
    expected = [("all", 2, 12), ("part", 3, 5.5), ("late", 10, 12), ("odd", 2, 12), ("back", 2, 12)]
    assert list(spans(found).values()) == [expected]
    assert not found.orphans and not found.unread
    assert spans(scan_around(found.folder / file)) == spans(found)


def test_amass_files_are_found_in_either_release_and_skipped_seconds_are_added(tmp_path):
    files = ["HDM05/bk/HDM_01_stageii.npz", "ACCAD/Male1/A2_-_Sway_stageii.npz", "KIT/3/go_poses.npz", "4/go_poses.npz"]
    paths = ["MPI_HDM05/bk/HDM_01", "ACCAD/Male1/A2 - Sway", "KIT/3/go", "KIT/4/go", "KIT/5/go", "SFU/1/jog"]
    found = source(tmp_path, files, [(path, "20,60") for path in paths], [f"{p}#a/X#0.0#0.0" for p in paths])
    assert {str(entry.file): [(c.text, c.start, c.end) for c in entry.captions] for entry in found.entries} == {
        file: [(path, 4, 6) if "HDM05" in path else (path, 1, 3)] for file, path in zip(files, paths, strict=False)
    }
    assert found.orphans == [("KIT/5/go_poses.npy", "index.csv, line 6")]  # The source has nothing of SFU.


def test_frames_of_a_250_fps_take_are_twelve_of_its_own(tmp_path):
    (tmp_path / "aita").mkdir()
    np.savez(tmp_path / "aita/walk_poses.npz", mocap_framerate=250.0)
    found = source(tmp_path, [], [("Eyes_Japan_Dataset/aita/walk", "40,240")], ["walks#a/X#0.0#0.0"])
    assert spans(found)["walk_poses"] == [("walks", pytest.approx(100 * 12 / 250), pytest.approx(300 * 12 / 250))]


def test_cmus_twins_are_one_take_with_the_sentences_of_both(tmp_path):
    rows = [("CMU/78/78_27", "0,40"), ("CMU/102/102_25", "0,40"), ("CMU/139/139_33", "0,40")]
    files = ["78/78_27.amc", "102/102_25.amc", "77/77_33.amc", "102/102_27.amc"]
    found = source(tmp_path, files, rows, ["one", "two", "three"])
    both = [("one", 0, 2), ("two", 0, 2)]
    assert spans(found) == {"78_27": both, "102_25": both, "77_33": [("three", 0, 2)], "102_27": []}
    takes = {entry.file.stem: entry.take for entry in found.entries}
    assert takes["78_27"] == takes["102_25"] and len(set(takes.values())) == 3


def test_a_sentence_that_a_table_has_already_is_not_added_again(tmp_path):
    save(tmp_path / "captions.csv", "file,caption,start,end\n05_20,walks,0,1.9\n")
    found = source(tmp_path, ["05_20.bvh"], [("CMU/05/05_20", "0,40")], ["walks\nstrolls"])
    assert spans(found) == {"05_20": [("walks", 0, 1.9), ("strolls", 0, 2)]}


def test_missing_texts_and_a_damaged_index_are_named(tmp_path):
    rows = [("CMU/05/05_20", "0,40"), ("CMU/05/05_21", "0,40")]
    with pytest.raises(StickgenError, match=r"index\.csv: its sentences are missing. Unpack"):
        source(tmp_path, ["05_20.bvh", "05_21.bvh"], rows, [])
    assert "000001.txt is missing" in source(tmp_path, [], rows, ["walks"]).entries[1].problem
    with pytest.raises(StickgenError, match=r"index\.csv, line 2: .*Download"):
        source(tmp_path, [], [("CMU/05/05_20", "0")], [])


def test_a_take_much_shorter_than_the_index_says_has_the_wrong_rate(tmp_path):
    save(tmp_path / "75_01.bvh", bvh(fps=120, seconds=2))
    (take,) = read_takes(source(tmp_path, [], [("CMU/75/75_01", "0,80")], ["walks"]), 250, None)
    assert sum("up to 4.0 s, but at 120 fps it lasts 2.0 s" in problem for problem in problems(take)) == 1
    save(tmp_path / "source.yaml", "fps_for: {75_01: 60}")
    (take,) = read_takes(scan(tmp_path), 250, None)
    assert not take.problems and [len(window.clip) for window in take.windows] == [100]


@needs_samples
@pytest.mark.slow
def test_the_published_files_give_the_spans_of_a_prepared_table(tmp_path):
    for name in ("cmu_all", "humanml3d_captions"):
        with tarfile.open(SAMPLES / "data" / f"{name}.tar.xz", "r|xz") as archive:
            archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "cmu_all"
    prepared = spans(scan(folder))
    (folder / "captions.csv").unlink()
    (tmp_path / "humanml3d").rename(folder / "humanml3d")
    missed = []
    for entry in scan(folder).entries:
        frames, step = re.search(r"Frames:\s*(\d+)\s+Frame Time:\s*(\S+)", (folder / entry.file).read_text()).groups()
        ours = [(c.text, c.start, min(c.end, int(frames) * float(step))) for c in entry.captions]
        # These files start two frames late, which at 12 fps is 0.17 s.
        missed += [entry.file.stem for span in prepared[entry.file.stem] if pytest.approx(span, abs=0.18) not in ours]
    assert sum(map(len, prepared.values())) == 6402
    assert missed == 3 * ["39_01"] + 3 * ["39_06"]  # The index gives these sentences to 39_13 and 39_07.
