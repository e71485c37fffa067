import numpy as np
from PIL import Image

from stickgen.motion.read.formats import read_motion
from tests.read.rigs import bvh, save
from tests.scratch import run


def test_convert_follows_source_yaml_and_fps(tmp_path):
    take = save(tmp_path / "my takes/a.bvh", bvh())
    run(tmp_path, "stickgen", "convert", "my takes/a.bvh", "a.npy")
    assert np.array_equal(np.load(tmp_path / "a.npy"), read_motion(take))
    save(tmp_path / "my takes/source.yaml", "fps: 60")
    assert "25 frames" in run(tmp_path, "stickgen", "convert", "my takes/a.bvh", "a.gif", "--camera", "side").stdout
    assert "100 frames" in run(tmp_path, "stickgen", "convert", "my takes/a.bvh", "b.npy", "--fps", "15").stdout


def test_convert_refuses_in_one_message_and_never_replaces_its_input(tmp_path):
    take = save(tmp_path / "a.bvh", bvh())
    for source, target, words in (("a.bvh", "./a.bvh", "is the input"), ("b.bvh", "b.gif", "no such file")):
        done = run(tmp_path, "stickgen", "convert", source, target, check=False)
        assert done.returncode == 1 and words in done.stderr and "Traceback" not in done.stderr
    assert take.read_text() == bvh()


def test_inspect_tells_of_a_file_and_of_a_source(tmp_path):
    save(tmp_path / "mine/day/a.bvh", bvh(naming="daz", up="z", fps=60))
    save(tmp_path / "mine/b.bvh", "oops")
    save(tmp_path / "mine/captions.csv", "file,caption\na,[bold]marches\nc,gone\n")
    told = run(tmp_path, "stickgen", "inspect", "mine/day/a.bvh").stdout
    for words in ("l_shoulder=lShldr", "60 fps", "z up", "120 frames, 2.00 s", "[bold]marches", "a-sheet.png"):
        assert words in told
    assert "problem" not in told and Image.open(tmp_path / "a-sheet.png").width > 800
    told = run(tmp_path, "stickgen", "inspect", "mine", "--out", "all.png").stdout
    assert "1 of 2 read" in told and "b.bvh: line 1" in told and "captions.csv, line 3: c" in told
    assert (tmp_path / "all.png").is_file()
    done = run(tmp_path, "stickgen", "inspect", "mine/b.bvh", check=False)
    assert done.returncode == 1 and "HIERARCHY" in done.stderr
