"""From a rig's joints to the project's skeleton. T is frames; `body` is [T, 16, 3] at the rig's own proportions."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.read.capture import Capture
from stickgen.motion.read.rig import ancestors, words
from stickgen.motion.skeleton import Array, unit

THIGH, SHIN = (float(sk.BONE_LENGTHS[joint - 1]) for joint in (sk.L_KNEE, sk.L_ANKLE))
LEG = THIGH + SHIN
LEGS = ((sk.L_HIP, sk.L_KNEE, sk.L_ANKLE), (sk.R_HIP, sk.R_KNEE, sk.R_ANKLE))
SHOULDERS = [sk.L_SHOULDER, sk.R_SHOULDER]
CHEST_SHARE = float(sk.BONE_LENGTHS[0] / sk.BONE_LENGTHS[:2].sum())
SHOULDER_SLOPE = float((sk.REST[sk.NECK, 1] - sk.REST[sk.L_SHOULDER, 1]) / sk.REST[sk.L_SHOULDER, 0])
SKULL_SHARE = 0.1  # From a rig's head joint, at the skull's base, to the head's centre, in leg lengths.
CLEARANCE = np.where(np.isin(np.arange(len(sk.JOINTS)), sk.ANKLES), sk.ANKLE_HEIGHT, 0.03)


def finite_frames(points: Array) -> Array:
    return points[np.isfinite(points).all(axis=(1, 2))]


def length(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1)


def typical(values: Array, percentile: float = 50) -> Array:
    """A percentile over the frames that are finite."""
    kept = np.sort(values[np.isfinite(values).reshape(len(values), -1).all(axis=1)], axis=0)
    return kept[int(percentile / 100 * len(kept))] if len(kept) else values[0]


def leg_length(body: Array) -> float:
    legs = [length(body[:, knee] - body[:, hip]) + length(body[:, ankle] - body[:, knee]) for hip, knee, ankle in LEGS]
    return float(typical(np.mean(legs, axis=0)))


def gather(capture: Capture, mapping: dict[str, int]) -> Array:
    """The body's 16 points. Rigs divide the spine as they please, so chest and neck are placed along it by height."""
    body = np.zeros((len(capture.positions), len(sk.JOINTS), 3))
    for name, joint in mapping.items():
        body[:, sk.JOINTS.index(name)] = capture.positions[:, joint]
    body[:, sk.PELVIS] = body[:, [sk.L_HIP, sk.R_HIP]].mean(axis=1)
    body[~np.isfinite(body).all(axis=(1, 2))] = np.nan
    if len(mapping) == len(sk.JOINTS) or np.isnan(body).all():
        return body
    below = set(ancestors(capture, mapping["l_hip"]))
    spine = [joint for joint in ancestors(capture, mapping["head"])[::-1] if joint not in below]
    chest, neck, skull = _torso(body, capture.positions[:, [*spine, mapping["head"]]])
    body[:, sk.HEAD] = skull + unit(_crown(capture, mapping["head"], skull - chest)) * SKULL_SHARE * leg_length(body)
    for name, point in (("chest", chest), ("neck", neck)):
        if name not in mapping:
            body[:, sk.JOINTS.index(name)] = point
    return body


def _torso(body: Array, spine: Array) -> tuple[Array, Array, Array]:
    """Chest, neck and the skull's base, from a rig's spine [T, joints, 3] that ends at its head."""
    pelvis, shoulders = body[:, sk.PELVIS], body[:, SHOULDERS].mean(axis=1)
    across = body[:, sk.L_SHOULDER] - body[:, sk.R_SHOULDER]
    trunk = unit(shoulders - pelvis)
    line = np.concatenate([pelvis[:, None], spine], axis=1)
    heights = typical(np.einsum("tjk,tk->tj", line - line[:, :1], trunk))
    # A low percentile, because shoulders rise with the arms.
    top = typical(length(shoulders - pelvis), 10) + SHOULDER_SLOPE * typical(length(across)) / 2
    chest, neck = (_at_height(line, heights, share * top) for share in (CHEST_SHARE, 1))
    # Some rigs run the spine down the back, others through the middle. Move it into the plane of hips and shoulders.
    low_front = unit(np.cross(body[:, sk.L_HIP] - body[:, sk.R_HIP], chest - pelvis))
    high_front = unit(np.cross(across, neck - chest))
    low = low_front * typical(np.sum((pelvis - spine[:, 0]) * low_front, axis=-1)) * (heights[1] < CHEST_SHARE * top)
    high = high_front * typical(np.sum((shoulders - neck) * high_front, axis=-1))
    return chest + (1 - CHEST_SHARE) * low + CHEST_SHARE * high, neck + high, spine[:, -1] + high


def _at_height(line: Array, heights: Array, height: Array) -> Array:
    rising = np.flatnonzero(heights > np.maximum.accumulate(np.r_[-1, heights[:-1]]))
    weights = [np.interp(height, heights[rising], share) for share in np.eye(len(rising))]
    return np.einsum("j,tjk->tk", weights, line[:, rising])


def _crown(capture: Capture, head: int, otherwise: Array) -> Array:
    for joint, parent in enumerate(capture.parents):
        if parent == head and {"end", "top", "tip", "nub"} & set(words(capture.names[joint])):
            towards = capture.positions[:, joint] - capture.positions[:, head]
            if typical(length(towards)) > 1e-3 * typical(length(otherwise)):
                return towards
    return otherwise


def native_mapping(capture: Capture, mapping: dict[str, int]) -> dict[str, int] | None:
    """All 16 joints, if the rig has the skeleton's own proportions, as a file that stickgen wrote has."""
    whole = dict(zip(("neck", "chest", "pelvis"), ancestors(capture, mapping["head"]), strict=False)) | mapping
    if len(whole) < len(sk.JOINTS):
        return None
    body = capture.positions[:, [whole[name] for name in sk.JOINTS]]
    lengths = typical(length(sk.bones(body))) * LEG
    return whole if np.allclose(lengths, sk.BONE_LENGTHS * leg_length(body), rtol=0.08, atol=0) else None


def is_reflected(body: Array) -> bool:
    """Whether the knees bend backwards, as they seem to in a file with left-handed axes."""
    across = unit(body[:, sk.L_HIP] - body[:, sk.R_HIP])
    bends = [
        np.sum(np.cross(unit(body[:, knee] - body[:, hip]), unit(body[:, ankle] - body[:, knee])) * across, axis=-1)
        for hip, knee, ankle in LEGS
    ]
    return bool(np.nanmean(bends) < -0.1)


def retarget(body: Array) -> Array:
    """Keep each bone's direction, but solve the legs for where the ankles were, so that planted feet stay put."""
    directions = sk.bones(body)
    for _, knee, ankle in LEGS:
        thigh, shin = directions[:, knee - 1], directions[:, ankle - 1]
        target = (thigh + shin) * (LEG / np.maximum(length(thigh) + length(shin), 1e-9))[:, None]
        middle, end = sk.reach(np.zeros_like(target), target, thigh, THIGH, SHIN)
        directions[:, knee - 1], directions[:, ankle - 1] = middle, end - middle
    return sk.from_directions(body[:, sk.PELVIS], directions)


def floor_height(clip: Array) -> float:
    """Where the body's lowest part keeps coming back to, whatever part that is."""
    lowest = (clip[..., 1] - CLEARANCE).min(axis=1)
    return float(min(typical(lowest, 10), typical(lowest, 2) + 0.02))  # A dancer may stand flat only briefly.
