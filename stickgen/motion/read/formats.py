"""Any readable motion file, as one take in the project's form."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.read.amc import read_amc
from stickgen.motion.read.arrays import read_npy, read_npz
from stickgen.motion.read.bvh import read_bvh
from stickgen.motion.read.capture import MAX_BYTES, MAX_FPS, MAX_SECONDS, MIN_FPS, Capture, Hints, fault
from stickgen.motion.read.ntu import read_ntu
from stickgen.motion.read.retarget import (
    LEG,
    finite_frames,
    floor_height,
    gather,
    is_reflected,
    leg_length,
    native_mapping,
    retarget,
)
from stickgen.motion.read.rig import map_joints
from stickgen.motion.read.timing import lead_in, resample
from stickgen.motion.read.upright import find_up, y_up
from stickgen.motion.skeleton import Array

READERS = {".bvh": read_bvh, ".amc": read_amc, ".npy": read_npy, ".npz": read_npz, ".skeleton": read_ntu}


@dataclass
class Reading:
    """A take, and what was understood of its file."""

    clip: Array
    format: str
    rig_joints: int
    joints: dict[str, str]
    fps: float
    frames: int
    up: str
    metres_per_unit: float
    trimmed_frames: int
    reflected: bool


def read_motion(path: Path | str, hints: Hints | None = None) -> Array:
    """The whole take as float32 [frames, 16, 3]. Frames that are not finite in the file are NaN."""
    return read_take(Path(path), hints or Hints()).clip


@np.errstate(invalid="ignore", over="ignore")
def read_take(path: Path, hints: Hints) -> Reading:
    capture = _capture(path)
    fps = _rate(path, capture.fps if hints.fps is None else hints.fps, len(capture.positions))
    mapping = map_joints(capture, hints.joints, path)
    native = native_mapping(capture, mapping)
    mapping = native or mapping
    body = gather(capture, mapping)
    if not len(finite_frames(body)):
        raise fault(path, None, "every frame is non-finite (NaN or infinity). Export the take again.")
    if not leg_length(body) > 0:
        raise fault(path, None, "its legs have no length. Export it again, or correct `joints:` in source.yaml.")
    scale = LEG / leg_length(body)
    if native and abs(scale - 1) < 0.05:
        scale = 1.0
    body *= scale
    up = hints.up or capture.up or find_up(finite_frames(body), _rest_up(capture, mapping))
    body = y_up(body, up)
    reflected = not (native or capture.right_handed) and is_reflected(body)
    if reflected:
        body[..., 0] *= -1
    trimmed = 0 if len(mapping) == len(sk.JOINTS) and fps == sk.FPS else lead_in(body, fps)
    body = resample(body[trimmed:], fps)
    clip = sk.from_directions(body[:, sk.PELVIS], sk.bones(body)) if native else retarget(body)
    if len(whole := finite_frames(clip)):
        floor = floor_height(whole)
        clip = sk.at_origin(np.concatenate([whole[:1], clip]))[1:]
        if not native or abs(floor) > 0.5:  # The project's own clips know where their floor is.
            clip[..., 1] -= floor
    return Reading(
        clip=clip,
        format=capture.format,
        rig_joints=sum(not name.endswith("_end") for name in capture.names),
        joints={name: capture.names[joint] for name, joint in mapping.items()},
        fps=fps,
        frames=len(capture.positions),
        up=up,
        metres_per_unit=scale,
        trimmed_frames=trimmed,
        reflected=reflected,
    )


def _capture(path: Path) -> Capture:
    if path.suffix.lower() not in READERS:
        raise fault(path, None, f"only {', '.join(READERS)} files can be read. Export the take as BVH.")
    if not path.is_file():
        raise fault(path, None, "there is no such file.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise fault(path, None, f"{size >> 20} MB is over the limit of {MAX_BYTES >> 20} MB. Split the take.")
    return READERS[path.suffix.lower()](path)


def _rate(path: Path, fps: float, frames: int) -> float:
    if not MIN_FPS <= fps <= MAX_FPS:
        cause = f"a rate of {fps:g} fps is outside {MIN_FPS} to {MAX_FPS}" if fps else "it states no frame rate"
        raise fault(path, None, f"{cause}. Give the true one as `fps:` in source.yaml, or with --fps.")
    if frames / fps > MAX_SECONDS:
        raise fault(path, None, f"it lasts over the limit of {MAX_SECONDS // 3600} hours. Split the take.")
    return float(round(fps)) if abs(fps / round(fps) - 1) < 5e-4 else fps  # Headers round the frame time.


def _rest_up(capture: Capture, mapping: dict[str, int]) -> Array:
    if capture.rest is None:
        return np.zeros(3)
    return capture.rest[mapping["head"]] - capture.rest[[mapping["l_ankle"], mapping["r_ankle"]]].mean(axis=0)
