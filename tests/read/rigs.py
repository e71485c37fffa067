"""One made-up performance, written as BVH the way different tools would, with SciPy's rotations as the reference."""

import warnings

import numpy as np
from scipy.spatial.transform import Rotation

# Part: its parent and its offset in metres, for a T-pose facing +Z. Parts that end in * exist on both sides.
PARTS = {
    "hips": (None, (0, 0, 0)),
    "spine": ("hips", (0, 0.12, -0.01)),
    "chest": ("spine", (0, 0.16, 0)),
    "neck": ("chest", (0, 0.2, 0)),
    "head": ("neck", (0, 0.1, 0.01)),
    "collar*": ("chest", (0.04, 0.15, 0)),
    "arm*": ("collar*", (0.13, 0, 0)),
    "forearm*": ("arm*", (0.3, 0, 0)),
    "hand*": ("forearm*", (0.24, 0, 0)),
    "thigh*": ("hips", (0.1, -0.05, 0)),
    "shin*": ("thigh*", (0, -0.45, 0)),
    "foot*": ("shin*", (0, -0.41, 0)),
}
# The parts in that order. {S} is Left or Right, {s} L or R, {x} l or r; a+b puts a twist bone b halfway along a.
NAMINGS = {
    "motionbuilder": "Hips Spine Spine1 Neck Head {S}Shoulder {S}Arm+{S}ArmRoll {S}ForeArm+{S}ForeArmRoll {S}Hand "
    "{S}UpLeg {S}Leg {S}Foot",
    "lafan1": "Hips Spine Spine2 Neck Head {S}Shoulder {S}Arm {S}ForeArm {S}Hand {S}UpLeg {S}Leg {S}Foot",
    "xsens_100style": "Hips Chest Chest4 Neck Head {S}Collar {S}Shoulder {S}Elbow {S}Wrist {S}Hip {S}Knee {S}Ankle",
    "daz": "hip abdomen chest neck head {x}Collar {x}Shldr {x}ForeArm {x}Hand {x}Thigh {x}Shin {x}Foot",
    "genesis": "hip abdomenLower chestUpper neckLower head {x}Collar {x}ShldrBend+{x}ShldrTwist "
    "{x}ForearmBend+{x}ForearmTwist {x}Hand {x}ThighBend+{x}ThighTwist {x}Shin {x}Foot",
    "unreal": "pelvis spine_01 spine_03 neck_01 head clavicle_{x} upperarm_{x} lowerarm_{x} hand_{x} thigh_{x} "
    "calf_{x} foot_{x}",
    "rigify": "spine spine.001 spine.003 spine.004 spine.006 shoulder.{s} upper_arm.{s}+upper_arm.{s}.001 "
    "forearm.{s}+forearm.{s}.001 hand.{s} thigh.{s}+thigh.{s}.001 shin.{s}+shin.{s}.001 foot.{s}",
    "creator": "Hip Waist Spine02 NeckTwist01 Head {s}_Clavicle {s}_Upperarm {s}_Forearm {s}_Hand {s}_Thigh {s}_Calf "
    "{s}_Foot",
    "biped": "Pelvis Spine Spine1 Neck Head {s}~Clavicle {s}~UpperArm {s}~Forearm {s}~Hand {s}~Thigh {s}~Calf {s}~Foot",
    "makehuman": "root spine03 spine01 neck01 head clavicle.{s} upperarm01.{s}+upperarm02.{s} "
    "lowerarm01.{s}+lowerarm02.{s} wrist.{s} upperleg01.{s}+upperleg02.{s} lowerleg01.{s}+lowerleg02.{s} foot.{s}",
    "split_by_other_names": "Hips Waist Chest Neck Head {S}Scapula {S}Deltoid+{S}Biceps {S}Elbow+{S}Ulna {S}Hand "
    "{S}Hip+{S}Quad {S}Knee {S}Foot",
    "numbered_arms": "Hips Waist Chest Neck Head Clavicle_{s} Arm1_{s} Arm2_{s} Hand_{s} Leg1_{s} Leg2_{s} Foot_{s}",
    "cervical": "Hips Lumbar Thorax Cervical7+Cervical4 Atlas {S}Collar {S}Arm {S}ForeArm {S}Hand {S}UpLeg {S}Leg "
    "{S}Foot",
    "khronos": "torso_joint_1 torso_joint_2 torso_joint_3 neck_joint_1 neck_joint_2 collar_{s} arm_joint_{s}_1 "
    "arm_joint_{s}_2 arm_joint_{s}_3 leg_joint_{s}_1 leg_joint_{s}_2 leg_joint_{s}_3",
    "unknown": "Becken Bauch Brust Hals Kopf Schulter{s} Oberarm{s} Unterarm{s} Pfote{s} Schenkel{s} Wade{s} Fuss{s}",
}
PREFIXES = {"lafan1": "mixamorig7:", "creator": "CC_Base_", "biped": "Bip01 ", "rigify": "DEF-"}
TO_AXIS = {
    "y": Rotation.identity(),
    **{name: Rotation.from_euler("x", angle, degrees=True) for name, angle in (("z", 90), ("-z", -90), ("-y", 180))},
    **{name: Rotation.from_euler("z", angle, degrees=True) for name, angle in (("x", -90), ("-x", 90))},
}


def march(times):
    """Steps forward with the left arm up: the root's path, and each part's rotation vector."""
    swing, zero = np.sin(2 * np.pi * times), 0 * times
    turns = {
        "hips": (zero, 0.3 * times, zero),
        "spine": (0.1 + zero, 0.1 * swing, zero),
        "head": (0.2 * swing, zero, zero),
    }
    for side, sign in (("l", 1), ("r", -1)):
        turns[f"thigh{side}"] = (-0.2 + 0.4 * sign * swing, zero, zero)
        turns[f"shin{side}"] = (0.4 + 0.3 * sign * swing, zero, zero)
        turns[f"arm{side}"] = (zero, 0.3 * swing, 1.1 + zero)
        turns[f"forearm{side}"] = (zero, -sign * (0.5 + 0.3 * swing), zero)
    path = np.stack([0.3 + 0.1 * times**2, 0.96 + 0.01 * swing, 0.8 * times - 1], axis=-1)
    return path, {part: np.stack(vector, axis=-1) for part, vector in turns.items()}


def bvh(
    motion=march, naming="lafan1", order="ZXY", up="y", unit=100, fps=30, seconds=2, rest_turned=True, flip=1,
    tips=None, offsets=None,
):  # fmt: skip
    """Return the file's text.

    `rest_turned` puts the up axis in the offsets; otherwise only the root turns. `flip` -1 makes the axes left-handed.
    `offsets` and `tips` replace parts' offsets and End Sites; a tip of None is left out.
    """
    offsets, tips = {part: offset for part, (_, offset) in PARTS.items()} | (offsets or {}), tips or {}
    times = np.arange(round(seconds * fps)) / fps
    path, turns = motion(times)
    world = TO_AXIS[up]
    basis = world if rest_turned else Rotation.identity()
    names = dict(zip(PARTS, NAMINGS[naming].split(), strict=True))
    mirror = np.array([flip, 1, 1])
    lines, columns = ["HIERARCHY"], [world.apply(path * mirror) * unit]

    def open_joint(name, offset, turn, root=False):
        rotation = Rotation.from_rotvec(turn * mirror * flip)
        with warnings.catch_warnings(action="ignore"):  # At gimbal lock the angles are not unique, but still right.
            columns.append(((world if root else basis) * rotation * basis.inv()).as_euler(order, degrees=True))
        channels = ["Xposition", "Yposition", "Zposition"] * root + [f"{axis}rotation" for axis in order]
        lines.extend([f"{'ROOT' if root else 'JOINT'} {PREFIXES.get(naming, '')}{name}", "{", place(offset)])
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")

    def place(offset):
        return "OFFSET " + " ".join(f"{value:.8g}" for value in basis.apply(offset * mirror) * unit)

    def add(part, side, share):
        words = {"S": "Left" if side == "l" else "Right", "s": side.upper(), "x": side}
        name, *twist = names[part].format(**words).replace("~", " ").split("+")
        sided, still = np.array([-1 if side == "r" else 1, 1, 1]), np.zeros((len(times), 3))
        open_joint(name, sided * offsets[part] * share, turns.get(part.replace("*", side), still), part == "hips")
        children = [child for child, (parent, _) in PARTS.items() if parent == part]
        if twist:
            open_joint(twist[0], sided * offsets[children[0]] * 0.5, still)
        for child in children:
            for child_side in side or ("lr" if "*" in child else [""]):
                add(child, child_side, 0.5 if twist else 1)
        if not children and (tip := tips.get(part, np.multiply(offsets[part], 0.3))) is not None:
            lines.extend(["End Site", "{", place(sided * tip), "}"])
        lines.extend("}" * (1 + len(twist)))

    add("hips", "", 1)
    lines += ["MOTION", f"Frames: {len(times)}", f"Frame Time: {1 / fps:.7f}"]
    lines += [" ".join(f"{value:.7g}" for value in row) for row in np.hstack(columns)]
    return "\n".join(lines) + "\n"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def apart(first, second):
    """The farthest, in metres, that a joint of one clip is from that of the other."""
    assert abs(len(first) - len(second)) <= 1
    return np.linalg.norm(first[: len(second)] - second[: len(first)], axis=-1).max()
