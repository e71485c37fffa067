"""SMPL's parameters and joints, in the layouts that data sets, video estimators and text-to-motion tools save."""

import shlex
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stickgen.errors import StickgenError
from stickgen.motion import skeleton as sk
from stickgen.motion.read import smpl
from stickgen.motion.read.capture import Hints
from stickgen.motion.read.formats import read_take
from tests.read.published import features
from tests.read.rigs import TO_AXIS, apart, march

T = 40
INDEX = {"hips": 0, "thighl": 1, "thighr": 2, "spine": 3, "shinl": 4, "shinr": 5, "head": 15}
INDEX |= {"arml": 16, "armr": 17, "forearml": 18, "forearmr": 19}
TRANS, _TURNS = march(np.arange(T) / 20)
POSES = np.zeros((T, 55, 3))
POSES[:, [INDEX[part] for part in _TURNS]] = np.stack(list(_TURNS.values()), axis=1)
MATRICES = Rotation.from_rotvec(POSES.reshape(-1, 3)).as_matrix().reshape(T, 55, 3, 3)
ROOT, BODY = POSES[:, 0], POSES[:, 1:22].reshape(T, 63)
JOINTS = smpl.from_parameters(POSES, TRANS, 20).positions[:, :22]


@pytest.fixture
def read(tmp_path):
    def read(content, fps=None):
        path = tmp_path / ("a.npz" if isinstance(content, dict) else "a.npy")
        np.savez(path, **content) if isinstance(content, dict) else np.save(path, content)
        return read_take(path, Hints(fps=fps))

    return read


@pytest.fixture
def expected(read):
    clip = read({"poses": POSES.reshape(T, -1), "trans": TRANS, "mocap_framerate": 20}).clip
    assert clip[:, sk.L_WRIST, 1].min() > 1.6 and clip[-1, sk.PELVIS, 2] > 1.4
    return clip


def padded(count):
    return np.concatenate([JOINTS, JOINTS[:, [20] * (count - 22)]], axis=1)


@pytest.mark.parametrize("up", ["y", "z", "-y"])
@pytest.mark.parametrize("shift", [(0, 0, 0), -TRANS[0], (0, -1.3, -4)], ids=["floor", "pelvis", "camera"])
@pytest.mark.parametrize("rate", ["mocap_framerate", "fps"])
def test_the_up_axis_is_weighed_wherever_the_origin_is(read, expected, up, shift, rate):
    root, trans = (TO_AXIS[up] * Rotation.from_rotvec(ROOT)).as_rotvec(), TO_AXIS[up].apply(TRANS + shift)
    reading = read({"poses": np.hstack([root, BODY]), "trans": trans, rate: 20})
    assert reading.up == up and apart(reading.clip, expected) < 1e-3
    assert read(TO_AXIS[up].apply((JOINTS + shift).reshape(-1, 3)).reshape(T, 22, 3)).up == up


PARAMETERS = {
    "SMPL": {"poses": POSES[:, :24].reshape(T, 72), "trans": TRANS},
    "by joint": {"poses": POSES[:, :52], "trans": TRANS},
    "AMASS parts": {"root_orient": ROOT, "pose_body": BODY, "trans": TRANS, "pose_hand": np.zeros((T, 90))},
    "smplx": {"global_orient": ROOT, "body_pose": POSES[:, 1:24].reshape(T, 69), "transl": TRANS, "joints": padded(45)},
    "matrices": {"global_orient": MATRICES[:, :1], "body_pose": MATRICES[:, 1:24], "transl": TRANS[:, None]},
    "flat matrices": {"pred_thetas": MATRICES[:, :24].reshape(T, -1), "transl": TRANS},
    "one tracked person": {"root_orient": ROOT[None], "pose_body": BODY[None], "trans": TRANS[None]},
    "stacked frames": {"global_orient": ROOT[:, None], "body_pose": BODY[:, None], "transl": TRANS[:, None]},
    "world and camera": {"pose": -POSES[:, :24], "trans": -TRANS, "pose_world": POSES[:, :24], "trans_world": TRANS},
    "AIST++": {"smpl_poses": POSES[:, :24].reshape(T, 72), "smpl_trans": TRANS * 93, "smpl_scaling": [93]},
    "EasyMocap": {"poses": np.hstack([0 * ROOT, BODY]), "Rh": ROOT, "Th": TRANS},
    "camel case": {"bodyPose": POSES[:, :22], "bodyTranslation": TRANS},
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_other_key_names_and_shapes_read_the_same_and_ask_for_a_rate(read, expected, name):
    assert apart(read(PARAMETERS[name] | {"fps": 20}).clip, expected) < 1e-3
    assert apart(read(PARAMETERS[name], fps=20).clip, expected) < 1e-3
    with pytest.raises(StickgenError, match=r"states no frame rate.*--in-fps"):
        read(PARAMETERS[name])


LAYOUTS = {
    **{f"{count} joints": padded(count) for count in (24, 45, 52, 55, 127)},
    "batch of one": JOINTS[None],
    "MDM": JOINTS.transpose(1, 2, 0),
    "MDM batch of one": JOINTS.transpose(1, 2, 0)[None],
    "flat": JOINTS.reshape(T, 66),
    "features in a batch": features(JOINTS)[None],
    "MDM features": features(JOINTS).T[None, :, None],
    "in an archive": {"joints": padded(24), "fps": 20},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_other_joint_counts_and_layouts_read_the_same(read, name):
    assert apart(read(LAYOUTS[name]).clip[:40], read(JOINTS).clip[:40]) < 0.01


def test_a_guessed_rate_is_reported(read):
    assert "read at 20 fps" in read(padded(24)).notes[0]
    assert not read(padded(24), fps=30).notes and not read(JOINTS).notes
    with pytest.raises(StickgenError, match="states no frame rate"):
        read({"joints": padded(24)})


@pytest.mark.parametrize("poses", [POSES[:, :24], POSES.reshape(T, 165), MATRICES[:, :24]], ids=np.shape)
def test_an_array_of_rotations_is_not_taken_for_positions(read, expected, poses):
    reading = read(poses, fps=20)
    assert apart(reading.clip - reading.clip[:, :1], expected - expected[:, :1]) < 1e-3
    assert "no translation" in reading.notes[0]


def test_motion_x_vectors(read, expected):
    vectors = np.zeros((T, 322))
    vectors[:, :66], vectors[:, 309:312] = POSES[:, :22].reshape(T, 66), TRANS
    assert read(vectors).fps == 30 and apart(read(vectors, fps=20).clip, expected) < 1e-3


def test_smpls_own_neck_does_not_bow_the_head(read):
    neck = JOINTS[:, 15] - JOINTS[:, 12]
    left = sk.unit(JOINTS[:, 16] - JOINTS[:, 17])
    joints = JOINTS.copy()
    joints[:, 15] = joints[:, 12] + Rotation.from_rotvec(left * np.radians(30)).apply(neck)
    assert apart(read(joints).clip, read(JOINTS).clip) < 0.01


def test_smpl_is_never_reflected(read):
    poses = POSES.copy()
    poses[:, [4, 5, 18, 19]] *= -1  # Knees and elbows bend the wrong way.
    assert not read({"poses": poses, "trans": TRANS * (1, 1, -1), "fps": 20}).reflected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"betas": np.zeros(16), "gender": "male"}, "holds no motion, only betas, gender"),
        ({"root_orient": np.stack([ROOT] * 2), "pose_body": np.stack([BODY] * 2)}, "several people"),
        ({"pose_body": BODY, "trans": TRANS}, "not a body's"),
        ({"body_pose": POSES[:, 1:24], "trans": TRANS}, "not a body's"),
        ({"poses": MATRICES[:, :24, :2].reshape(T, 144), "trans": TRANS}, "not a body's"),
        ({"poses": POSES, "trans": TRANS[1:]}, "does not fit its 40 poses"),
    ],
)
def test_what_cannot_be_understood_is_refused(read, content, message):
    with pytest.raises(StickgenError, match=message):
        read(content, fps=20)


def test_mdms_pickled_results_get_a_command_that_splits_them(read, tmp_path):
    results = {"motion": np.stack([JOINTS.transpose(1, 2, 0)] * 2), "lengths": np.array([T, 30]), "text": ["a", "b"]}
    with pytest.raises(StickgenError, match="pickled") as refusal:
        read(np.array(results))
    command = shlex.split(str(refusal.value).splitlines()[-1])
    subprocess.run([sys.executable, *command[1:]], cwd=tmp_path, check=True)
    assert np.array_equal(read_take(tmp_path / "take_1.npy", Hints()).clip, read(JOINTS[:30]).clip)
