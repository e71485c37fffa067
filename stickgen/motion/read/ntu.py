"""Read NTU RGB+D's .skeleton files, in which each frame holds the Kinect joints of any number of people."""

from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np

from stickgen.motion.read.capture import Capture, Lines, check_size, fault, open_lines
from stickgen.motion.skeleton import Array, unit

FPS = 30
KINECT_JOINTS = 25
# The joints that matter here, parents first: each with its parent and its place in the file.
BODY = {
    "spine_base": (-1, 0), "spine_mid": (0, 1), "spine_shoulder": (1, 20), "neck": (2, 2), "head": (3, 3),
    "left_shoulder": (2, 4), "left_elbow": (5, 5), "left_wrist": (6, 6),
    "right_shoulder": (2, 8), "right_elbow": (8, 9), "right_wrist": (9, 10),
    "left_hip": (0, 12), "left_knee": (11, 13), "left_ankle": (12, 14),
    "right_hip": (0, 16), "right_knee": (14, 17), "right_ankle": (15, 18),
}  # fmt: skip
LONGEST_GAP = 10  # Frames without the actor that are bridged.
NOISE_FRAMES = 1.5  # The width of the smoothing that takes out the sensor's shake.
MAX_TILT = np.radians(35)


def read_ntu(path: Path) -> Capture:
    from scipy.ndimage import gaussian_filter1d  # Slow to import, and only this format needs it.

    with open_lines(path) as lines:
        tracks = _tracks(lines)
    if not tracks:
        raise fault(path, None, "no frame has a body in it. The data set's authors say to leave such files out.")
    # The actor is whoever moves most among those seen about as long as any. Furniture is sometimes tracked too.
    longest = max(len(frames) for frames, _ in tracks)
    lasting = [track for track in tracks if len(track[0]) >= 0.8 * longest]
    frames, points = max(lasting, key=lambda track: track[1].var(axis=0).sum())
    points = points[:, [place for _, place in BODY.values()]]
    every = np.arange(frames[0], frames[-1] + 1)
    filled = np.apply_along_axis(lambda values: np.interp(every, frames, values), 0, _levelled(points))
    for gap in np.flatnonzero(np.diff(frames) > LONGEST_GAP + 1):
        filled[frames[gap] + 1 - frames[0] : frames[gap + 1] - frames[0]] = np.nan
    smooth = gaussian_filter1d(filled, NOISE_FRAMES, axis=0, mode="nearest")
    parents = [parent for parent, _ in BODY.values()]
    return Capture("NTU RGB+D", list(BODY), parents, smooth, FPS, up="y", right_handed=True)


def _tracks(lines: Lines) -> list[tuple[Array, Array]]:
    """Return for each body the frames that it is in and its joints there."""

    def line() -> list[str]:
        if not (text := next(lines, "")):
            raise lines.fault("the file ends before the frames that its first line counts. Get it again.")
        return text.split()

    def count() -> int:
        number = lines.numbers(line(), 1)[0]
        if number < 0 or not number.is_integer():
            raise lines.fault(f"{number:g} is not a count. Get the file again.")
        return int(number)

    seen: dict[str, list[int]] = defaultdict(list)
    points: dict[str, array[float]] = defaultdict(lambda: array("f"))
    frames = count()
    check_size(lines.path, lines.number, frames, KINECT_JOINTS)
    for frame in range(frames):
        for _ in range(count()):
            body = line()[0]
            if count() != KINECT_JOINTS:
                raise lines.fault(f"a body has {KINECT_JOINTS} joints in this format. Get the file again.")
            seen[body].append(frame)
            for _ in range(KINECT_JOINTS):
                points[body].fromlist(lines.numbers(line()[:3], 3))
    if next(lines, ""):
        raise lines.fault(f"there are more frames than the {frames} that the first line says. Correct that line.")
    return [(np.array(seen[body]), np.array(points[body]).reshape(-1, KINECT_JOINTS, 3)) for body in seen]


def _levelled(points: Array) -> Array:
    """Undo the camera's tilt, taking the actor to be upright where their legs and back are straightest."""
    at = list(BODY).index
    rise = points[:, at("spine_shoulder")] - points[:, [at("left_ankle"), at("right_ankle")]].mean(axis=1)
    height = np.nan_to_num(np.linalg.norm(rise, axis=-1))
    up = unit(rise[height >= 0.97 * np.percentile(height, 90)].mean(axis=0))
    if not up[1] > np.cos(MAX_TILT):
        return points
    x = unit(np.cross(up, (0, 0, 1)))
    return points @ np.array([x, up, np.cross(x, up)]).T
