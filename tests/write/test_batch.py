import json

import numpy as np
import pygltflib
import pytest
from typer.testing import CliRunner

import stickgen
from stickgen.cli.batch import Batch, Prompt, read_prompts
from stickgen.cli.main import app
from stickgen.errors import StickgenError
from stickgen.motion import skeleton as sk
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.formats import write_animations
from tests.write.clips import walk_cycle


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def prompts(tmp_path):
    def read(text):
        (tmp_path / "set.txt").write_bytes(text.encode())
        return read_prompts(None, tmp_path / "set.txt")

    return read


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    "line",
    [
        "walk: a person walks",
        "a man walks for 3 seconds",
        "jumps, 2",
        "# a person kneels",
        "a person spins (2s)",
        "speed=fast, a person runs",
        'a person says "no"\twith both hands; then sits',
    ],
)
def test_an_ordinary_line_is_all_prompt(prompts, line):
    (prompt,) = prompts(line)
    assert (prompt.text, prompt.options) == (line, {})


@pytest.mark.parametrize(
    "options",
    [" | name='fast walk' seconds=2.5", "|Seconds = 2.5s, Name = 'fast walk'", ' | name="fast walk" | seconds=2.5 '],
)
def test_a_line_may_give_a_name_and_a_length(prompts, options):
    (prompt,) = prompts(f"\ufeff\r\na person walks{options}\r\n")
    assert (prompt.text, prompt.name, prompt.options["seconds"]) == ("a person walks", "fast walk", 2.5)


def test_a_bar_without_options_stays_in_the_prompt_with_a_warning(prompts):
    with pytest.warns(UserWarning, match="line 1: .* all taken as the prompt"):
        assert prompts("walk | a person walks | 2")[0].text == "walk | a person walks | 2"


def test_other_lines_are_named_after_their_words(prompts):
    lines = "A person walks slowly.\na person walks slowly\nsomeone is jumping\n走る\n!!\nwaves\nbows | name=Waves"
    names = ["walks_slowly", "walks_slowly_2", "jumping", "走る", "animation", "waves_2", "Waves"]
    assert [prompt.name for prompt in prompts(lines)] == names


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("runs | length=2", "no option 'length'"),
        ("runs | seconds=1,5", "'1,5', but must be a number"),
        ("runs | seconds=1 seconds=2", "set twice"),
        ("runs | name=../run", "must be up to 60 letters"),
        ("runs | name=run loop", "each option as key=value"),
        ("runs | name=", "must be up to 60 letters"),
        ("runs | name=WALK", "earlier line has the name"),
        ("| name=run", "prompt is empty"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(prompts, line, message):
    with pytest.raises(StickgenError, match=f"set.txt, line 3: .*{message}"):
        prompts(f"walks | name=walk\n\n{line}")


@pytest.mark.parametrize(
    ("out", "count", "files"),
    [
        ("a.npy", 1, ["a-1.npy", "a-run.npy"]),
        ("a.npy", 2, ["a-1.npy", "a-2.npy", "a-run-1.npy", "a-run-2.npy"]),
        ("a.glb", 1, ["a.glb"]),
        ("a.png", 2, ["a-1.png", "a-2.png"]),
    ],
)
def test_files_are_numbered_unless_named(tmp_path, prompts, capsys, out, count, files):
    batch = Batch(prompts("walks\nruns | name=run"), count, tmp_path / out, "side", None, 25)
    batch.write(lambda prompt: iter([Animation(sk.REST[None], prompt.name)] * count), {"seed": 0})
    assert capsys.readouterr().out.splitlines() == [str(tmp_path / file) for file in files]
    rows = json.loads((tmp_path / f"{out}.manifest.json").read_text())["clips"]
    assert list(dict.fromkeys(row["file"] for row in rows)) == files
    assert sorted((row["name"], row["take"]) for row in rows) == [
        (n, t) for n in ("run", "walks") for t in range(count)
    ]


def test_clips_are_written_as_they_are_made_and_an_interrupted_batch_keeps_its_manifest(tmp_path):
    def takes(prompt):
        for made in range(3):
            assert len(list(tmp_path.glob("*.npy"))) == made
            yield Animation(sk.REST[None])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Batch([Prompt("walks")], 10, tmp_path / "a.npy", "side", None, 25).write(takes, {"seed": 0})
    manifest = json.loads((tmp_path / "a.npy.manifest.json").read_text())
    assert not manifest["complete"]
    assert [row["file"] for row in manifest["clips"]] == ["a-01.npy", "a-02.npy", "a-03.npy"]


@pytest.mark.slow
@pytest.mark.xdist_group("toy")
def test_a_prompt_file_becomes_one_glb_that_its_manifest_can_make_again(toy_run, tmp_path):
    model = toy_run / "models/small/pretrain"
    (tmp_path / "set.txt").write_text("a person stands | name=idle seconds=2\na person walks\n")
    flags = ["--prompts", "set.txt", "--model", model, "--seconds", 1, "--seed", 3, "--steps", 2]
    assert command("generate", *flags, "--out-fps", 30, "--out", "hero.glb") == "hero.glb\n"
    stored = pygltflib.GLTF2.load("hero.glb").animations
    assert [(animation.name, animation.extras["frames"]) for animation in stored] == [("idle", 60), ("walks", 30)]
    command("generate", *flags, "--count", 2, "--out", "hero.npy")
    manifest = json.loads((tmp_path / "hero.npy.manifest.json").read_text())
    settings, opened = manifest["settings"], stickgen.load(manifest["settings"]["model"])
    assert manifest["complete"] and len(manifest["clips"]) == 4
    for row in manifest["clips"]:
        sampling = {key: settings[key] for key in ("guidance", "steps", "cleanup")}
        again = opened.timeline([(row["prompt"], row["seconds"])], settings["count"], row["seed"], **sampling)
        assert np.array_equal(np.load(row["file"]), again[row["take"]])


@pytest.mark.parametrize("flag", ["--in-fps", "--fps"])
def test_convert_tells_the_input_s_rate_from_the_output_s(flag):
    np.save("in.npy", walk_cycle(np.arange(40) / 20, 1.2))
    assert command("convert", "in.npy", "out.npy", flag, 20, "--out-fps", 60) == "out.npy: 120 frames, 2.00 s\n"
    assert np.load("out.npy")[6:-6] == pytest.approx(walk_cycle(np.arange(6, 114) / 60, 1.2), abs=0.01)


def test_convert_keeps_a_loop_a_loop():
    np.save("walk.npy", walk_cycle(np.arange(50) / 25, 1.2))
    command("convert", "walk.npy", "a.glb", "--loop", "--out-fps", 30)
    (stored,) = pygltflib.GLTF2.load("a.glb").animations
    assert (stored.name, stored.extras["loop"], stored.extras["seconds"]) == ("walk", True, 2)
    assert stored.extras["cycle_travel"] == pytest.approx([0, 0, 2.4], abs=0.002)


def test_convert_and_inspect_take_one_animation_of_a_set():
    walk = walk_cycle(np.arange(30) / 25, 1.2)
    write_animations([Animation(walk[:20], "step"), Animation(walk, "walk")], "set.glb")
    command("convert", "set.glb", "a.npy", "--animation", "walk")
    assert np.load("a.npy") == pytest.approx(walk, abs=0.02)
    assert "30 frames" in command("inspect", "set.glb", "--animation", 2)
