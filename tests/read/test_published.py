import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stickgen.errors import StickgenError
from stickgen.motion import skeleton as sk
from stickgen.motion.read.capture import Hints
from stickgen.motion.read.formats import read_motion
from tests.read.published import KIT, SMPL, at_rate, features, kinect
from tests.read.rigs import apart, bvh, save


@pytest.fixture
def clip(tmp_path):
    return read_motion(save(tmp_path / "march.bvh", bvh(seconds=3)))


@pytest.mark.parametrize(("order", "fps", "unit"), [(SMPL, 20, 1), (KIT, 12.5, 1000)], ids=["HumanML3D", "KIT-ML"])
def test_joints_and_feature_vectors_give_the_motion(tmp_path, clip, order, fps, unit):
    joints = at_rate(clip, fps)[:, order] * unit
    np.save(tmp_path / "joints.npy", joints[:-1].astype(np.float32))
    np.save(tmp_path / "vectors.npy", features(joints))
    from_joints = read_motion(tmp_path / "joints.npy")
    assert apart(from_joints[:70], clip[:70]) < 0.04
    assert apart(read_motion(tmp_path / "vectors.npy"), from_joints) < 1e-3


def test_normalised_feature_vectors_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(60, 263)))
    with pytest.raises(StickgenError, match="normalised"):
        read_motion(tmp_path / "a.npy")


@pytest.mark.parametrize(("width", "key"), [(156, "mocap_framerate"), (165, "mocap_frame_rate")])
def test_amass_is_posed_on_the_projects_skeleton(tmp_path, width, key):
    poses = np.zeros((240, width // 3, 3))
    poses[:, 0] = np.pi / 2, 0, 0  # Stands the Y-up body on AMASS's Z-up floor, facing -Y.
    poses[:, 16, 2] = np.pi / 2  # The left arm up.
    poses[:, 5, 0] = np.pi / 2  # The right knee bent.
    travel = np.outer(np.arange(240) / 120, [0, -1, 0]) + np.array([0, 0, 1])
    extras = {key: 120.00005, "gender": np.array(b"male"), "markers": np.array([{}], dtype=object)}
    np.savez(tmp_path / "a.npz", poses=poses.reshape(240, -1), trans=travel, **extras)
    clip = read_motion(tmp_path / "a.npz")
    expected = sk.REST.copy()
    expected[[sk.L_ELBOW, sk.L_WRIST, sk.R_ANKLE]] = (0.18, 1.69, 0), (0.18, 1.94, 0), (-0.09, 0.49, -0.42)
    assert len(clip) == 50 and apart(clip[[0, 25]], np.array([expected, expected + np.array([0, 0, 1])])) < 0.005

    np.savez(tmp_path / "b.npz", poses=poses.reshape(240, -1), trans=travel)
    with pytest.raises(StickgenError, match="states no frame rate"):
        read_motion(tmp_path / "b.npz")
    assert len(read_motion(tmp_path / "b.npz", Hints(fps=60))) == 100


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_is_unpickled(tmp_path):
    trap = np.array([Trap(tmp_path / "sprung")], dtype=object)
    np.save(tmp_path / "a.npy", trap)
    np.savez(tmp_path / "a.npz", poses=trap, trans=trap)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(StickgenError, match="pickled"):
            read_motion(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_arrays_of_another_shape_or_cut_short_are_refused(tmp_path, clip):
    path = tmp_path / "a.npy"
    for array in (clip[:, :15], clip[:0], np.stack([clip, clip]), np.float32(1), clip.astype(str)):
        np.save(path, array)
        with pytest.raises(StickgenError, match=r"\[frames, 16, 3\]"):
            read_motion(path)
    np.save(path, clip)
    for size in (0, 40, 4000):
        (tmp_path / "cut.npy").write_bytes(path.read_bytes()[:size])
        with pytest.raises(StickgenError, match="cut short"):
            read_motion(tmp_path / "cut.npy")


def test_the_projects_own_array_keeps_its_jitter_and_its_holes(tmp_path, clip):
    shaken = clip.copy()
    shaken[1:] += np.random.default_rng(0).normal(0, 0.05, (len(clip) - 1, 1, 3))
    shaken[30, 6] = np.nan
    np.save(tmp_path / "a.npy", shaken)
    shaken[30] = np.nan
    np.testing.assert_allclose(read_motion(tmp_path / "a.npy"), shaken, atol=1e-4)


def test_ntu_follows_the_actor_past_furniture_gaps_and_a_tilted_camera(tmp_path, clip):
    camera = Rotation.from_euler("yx", [180, 15], degrees=True).as_matrix()
    seen = at_rate(clip, 30) @ camera.T + (0, -1, 4)
    frames = [{"7": sk.REST, "72057594037931101": pose} for pose in seen]
    frames[40] = frames[41] = {}
    text = kinect(frames)
    back = read_motion(save(tmp_path / "a.skeleton", text))
    assert apart(back[:, :, 1:2], clip[:, :, 1:2]) < 0.1
    assert apart((back - back[:, :1])[3:-3], (clip - clip[:, :1])[3:-3]) < 0.08
    with pytest.raises(StickgenError, match=r"line \d+: the file ends before"):
        read_motion(save(tmp_path / "a.skeleton", text[: text.rindex("\n", 0, 9000)]))
    with pytest.raises(StickgenError, match="no frame has a body"):
        read_motion(save(tmp_path / "a.skeleton", kinect([{}, {}])))
