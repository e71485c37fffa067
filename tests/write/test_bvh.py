import bvhio
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stickgen.motion import skeleton as sk
from stickgen.motion.read.formats import read_motion
from stickgen.motion.write.formats import write_motion
from tests.write.clips import lying, take, tumbling, writhing

NAMES = ["Hips", "Spine1", "Neck", "Head"]
NAMES += [side + part for side in ("Left", "Right") for part in ("Arm", "ForeArm", "Hand")]
NAMES += [side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot")]
RIGID = {
    "dance": take("dance", 50),
    "spin": take("spin", 70),
    "kick": take("kick", 50),
    "cartwheel": tumbling("z"),
    "somersault": tumbling("x"),
    "writhing": writhing(0),
    "lying": lying(),
    "one frame": sk.REST[None],
}


@pytest.fixture
def written(tmp_path):
    def write(clip):
        write_motion(clip, tmp_path / "clip.bvh")
        return tmp_path / "clip.bvh"

    return write


def joints_by_bvhio(path, frames):
    root = bvhio.readAsHierarchy(str(path))
    joints = {joint.Name: joint for joint, _, _ in root.layout()}
    for frame in frames:
        root.loadPose(frame)
        yield [list(joints[name].PositionWorld) for name in NAMES]


def channels(path):
    """{joint: {channel: values}}"""
    header, motion = path.read_text().split("Frame Time: 0.04\n")
    columns = iter(np.loadtxt(motion.splitlines(), ndmin=2).T)
    found = {}
    for word, *rest in map(str.split, header.splitlines()):
        if word in ("ROOT", "JOINT"):
            joint = found[rest[0]] = {}
        elif word == "CHANNELS":
            joint.update({name: next(columns) for name in rest[1:]})
    assert next(columns, None) is None
    return found


def error(path, clip):
    frames = range(0, len(clip), 3)
    return np.linalg.norm(list(joints_by_bvhio(path, frames)) - clip[frames], axis=-1).max()


@pytest.mark.parametrize("name", RIGID)
def test_bvhio_finds_the_joints_from_rotations_alone(written, name):
    path = written(RIGID[name])
    assert error(path, RIGID[name]) < 0.001
    assert [joint for joint, values in channels(path).items() if len(values) > 3] == ["Hips"]


@pytest.mark.parametrize("noise", [0.0003, 0.01, 0.3])
def test_bones_of_wandering_length_stay_true(written, noise):
    clip = take("run", 30) + np.random.default_rng(0).normal(0, noise, (30, 16, 3))
    assert error(written(clip), clip) < 0.006


def test_a_collapsed_figure_is_still_written_truly(written):
    clip = np.ones((3, 16, 3))
    assert error(written(clip), clip) < 0.001


@pytest.mark.parametrize("name", ["dance", "spin", "kick", "cartwheel", "somersault", "writhing"])
def test_rotations_have_one_order_and_never_flip(written, name):
    for joint, values in channels(written(RIGID[name])).items():
        order = [channel for channel in values if channel.endswith("rotation")]
        angles = np.stack([values[channel] for channel in order], axis=1)
        turns = Rotation.from_euler("".join(channel[0] for channel in order), angles, degrees=True)
        assert np.degrees((turns[:-1].inv() * turns[1:]).magnitude()).max() < 55, joint
        assert order == ["Zrotation", "Xrotation", "Yrotation"]
        near_gimbal_lock = np.abs(np.sin(np.radians(angles[:, 1]))) > 0.95
        assert np.abs(np.diff(angles, axis=0))[~near_gimbal_lock[1:]].max() < 70, joint


@pytest.mark.parametrize("action", ["run", "kick", "punch", "jumping_jacks"])
def test_knees_and_elbows_are_hinges_that_bend_the_right_way(written, action):
    found = channels(written(take(action, 60)))
    for joint, axis, sign in [
        ("LeftLeg", "X", 1),
        ("RightLeg", "X", 1),
        ("LeftForeArm", "Y", -1),
        ("RightForeArm", "Y", 1),
    ]:
        bend = sign * found[joint].pop(f"{axis}rotation")
        assert bend.min() > -10 and bend.max() > 20
        assert np.abs(list(found[joint].values())).max() < 3


def test_the_rest_pose_is_the_t_pose(written):
    found = channels(written(sk.REST[None]))
    assert found["Hips"].pop("Yposition") == pytest.approx(0.91)
    assert np.abs([value for values in found.values() for value in values.values()]).max() < 0.01


def test_stickgen_reads_its_own_file_back(written):
    clip = take("walk_and_turn", 60)
    assert np.linalg.norm(read_motion(written(clip)) - clip, axis=-1).max() < 0.02
