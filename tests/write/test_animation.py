import json
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from stickgen.errors import StickgenError
from stickgen.motion import skeleton as sk
from stickgen.motion.write.animation import Animation, Travel, as_loop
from stickgen.motion.write.formats import write_animations, write_motion
from stickgen.motion.write.picture import Scene
from tests.write.clips import looped_walk, take, walk_cycle

TRAVELS = [(0, 0), (1.2, 0), (1.2, 0.7), (0, -1.2)]


@pytest.mark.parametrize(("speed", "turn_rate"), TRAVELS)
def test_a_loop_continues_into_its_next_cycles(speed, turn_rate):
    loop = looped_walk(speed, turn_rate)
    assert loop.cycle.turn == pytest.approx(2 * turn_rate, abs=0.002)
    assert loop.padded(60) == pytest.approx(walk_cycle(np.arange(-60, 110) / 25, speed, turn_rate), abs=0.005)


@pytest.mark.parametrize("fps", [12, 30, 60])
@pytest.mark.parametrize(("speed", "turn_rate"), TRAVELS)
def test_a_resampled_loop_is_the_same_motion_up_to_its_seam(speed, turn_rate, fps):
    loop = looped_walk(speed, turn_rate).resampled(fps)
    assert len(loop.clip) == 2 * fps
    assert loop.clip == pytest.approx(walk_cycle(np.arange(2 * fps) / fps, speed, turn_rate), abs=0.003)
    assert np.linalg.norm(sk.bones(loop.clip), axis=-1) - sk.BONE_LENGTHS == pytest.approx(0, abs=1e-5)


def test_a_loop_is_stretched_to_whole_frames_and_its_speed_with_it():
    loop = Animation(walk_cycle(np.arange(27) / 27), loop=True, removed=Travel(0, 1.0, 0.1)).resampled(30)
    assert loop.clip == pytest.approx(walk_cycle(np.arange(32) / 32), abs=0.003)
    assert loop.removed.z * loop.seconds == pytest.approx(27 / 25)


@pytest.mark.parametrize("fps", [10, 29.97, 60])
def test_another_rate_keeps_a_plain_clip_s_timing(fps):
    clip = Animation(walk_cycle(np.arange(50) / 25, 1.2)).resampled(fps).clip
    assert len(clip) == round(2 * fps)
    error = np.abs(clip - walk_cycle(np.arange(len(clip)) / fps, 1.2))
    assert error[:-3].max() < 0.003 and error.max() < 0.03  # The last frames are extrapolated.


@pytest.mark.parametrize("fps", [25, 60])
def test_footfalls_are_found_travelling_in_place_and_across_the_seam(fps):
    for animation in (looped_walk(1.2), looped_walk(removed=Travel(0, 1.2, 0))):
        frames, feet = zip(*replace(animation, clip=animation.padded(5)[:50]).resampled(fps).footfalls(), strict=True)
        assert feet == ("left", "right", "left", "right")
        assert np.array(frames) / fps == pytest.approx([0.2, 0.7, 1.2, 1.7], abs=0.1)


def test_a_jump_lands_on_both_feet_and_a_wave_on_neither():
    assert Animation(take("wave")).footfalls() == []
    height = np.maximum(0.3 - 4.9 * (np.arange(40) / 25 - 0.55) ** 2, 0)
    jump = sk.REST + height[:, None, None] * (0, 1, 0)
    assert Animation(jump).footfalls() == [(20, "left"), (20, "right")]
    assert Animation(jump[:18]).footfalls() == []


def test_a_user_s_loop_loses_a_repeated_frame_and_a_rough_seam_is_warned_of():
    assert len(as_loop(Animation(walk_cycle(np.arange(51) / 25, 1.2))).clip) == 50
    assert len(as_loop(Animation(walk_cycle(np.arange(50) / 25, 1.2))).clip) == 50
    with pytest.warns(UserWarning, match="does not end as it starts"):
        as_loop(Animation(walk_cycle(np.arange(38) / 25, 1.2)))


@pytest.mark.parametrize(("speed", "turn_rate"), [(0, 0), (1.0, 0), (1.2, 0.7)])
def test_a_loop_s_picture_changes_no_more_at_the_seam_than_a_cycle_earlier(speed, turn_rate):
    scene = Scene(looped_walk(speed, turn_rate), "three-quarter", 160)
    frames = [np.asarray(scene.draw(frame), dtype=float) for frame in (24, 25, 49, 0)]
    if turn_rate:  # The floor's marks cannot line up after a turn, so only the darker figure counts.
        frames = [frame.clip(max=190) for frame in frames]
    assert np.abs(frames[2] - frames[3]).mean() < 1.2 * np.abs(frames[0] - frames[1]).mean()


@pytest.mark.parametrize("fps", [12, 30])
def test_every_format_has_the_rate_asked_for(tmp_path, fps):
    for extension in ("gif", "mp4", "npy", "motion", "bvh", "html"):
        write_motion(walk_cycle(np.arange(25) / 25, 1.2), tmp_path / f"a.{extension}", size=64, fps=fps)
    with Image.open(tmp_path / "a.gif") as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert (len(delays), sum(delays)) == (fps, 1000)
    meta, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    assert meta["fps"] == len(frames) == len(np.load(tmp_path / "a.npy")) == fps
    meta = json.loads((tmp_path / "a.motion").read_text())["meta"]
    assert (meta["fps"], meta["total_frames"], meta["duration"]) == (fps, fps, 1)
    assert f"Frames: {fps}\nFrame Time: {1 / fps:.8g}\n" in (tmp_path / "a.bvh").read_text()
    assert f'"fps": {fps}' in (tmp_path / "a.html").read_text()


def test_a_gif_is_held_to_a_rate_that_browsers_play(tmp_path):
    with pytest.warns(UserWarning, match="50 fps"):
        write_animations([looped_walk(1.2)], tmp_path / "a.gif", size=64, fps=60)
    with Image.open(tmp_path / "a.gif") as gif:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(gif)] == [20] * 100


@pytest.mark.parametrize("fps", [0, -30, 1000, float("nan")])
def test_an_impossible_rate_is_refused(tmp_path, fps):
    with pytest.raises(StickgenError, match="--out-fps"):
        write_motion(sk.REST[None], tmp_path / "a.glb", fps=fps)
