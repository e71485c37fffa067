"""Which joints of a rig are the head and the limbs.

Rigs agree on what a hand and a foot are called, but not on the rest: `LeftShoulder` is a collar in one and the
upper arm in another. So only the limbs' ends are found by name, and the two joints above each by the hierarchy.
"""

import re
from pathlib import Path

import numpy as np

from stickgen.errors import nearest
from stickgen.motion.read.capture import Capture, fault
from stickgen.motion.skeleton import JOINTS

LIMBS = {
    ("shoulder", "elbow", "wrist"): ({"hand", "wrist"}, {"forearm", "elbow", "lowerarm", "radius"}),
    ("hip", "knee", "ankle"): ({"foot", "ankle"}, {"shin", "knee", "calf", "lowerleg", "leg", "tibia"}),
}
NEEDED = ("head", *JOINTS[4:])
CONTROLS = {"ik", "fk", "mch", "pole", "target", "ctrl", "control", "tweak", "effector", "vis"}
TWISTS = {"twist", "roll", "share", "helper", "tweak", "mch"}
GLUED_SIDE = re.compile(r"(left|right|l|r)(hand|wrist|foot|ankle|forearm|elbow|radius|shin|knee|calf|leg|tibia)")


def words(name: str) -> list[str]:
    """`mixamorig:LeftForeArm` gives left, forearm; `lwrist` gives l, wrist."""
    found = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", re.split(r"[:|]", name)[-1])).lower()
    found = re.sub(r"\b(fore|lower) (arm|leg)", r"\1\2", found)
    return re.sub(rf"\b{GLUED_SIDE.pattern}", r"\1 \2 ", found).split()


def ancestors(capture: Capture, joint: int) -> list[int]:
    """From the joint's parent up to the root."""
    chain = []
    while (joint := capture.parents[joint]) >= 0:
        chain.append(joint)
    return chain


def map_joints(capture: Capture, given: dict[str, str], path: Path) -> dict[str, int]:
    """The rig's joint for each of NEEDED, and for any other of the skeleton's joints that is `given`."""
    rig = _Rig(capture)
    mapping = {}
    for ours, theirs in given.items():
        matches = [joint for joint, name in enumerate(capture.names) if theirs in (name, name.split(":")[-1])]
        if not matches:
            guess = nearest(theirs, capture.names)
            raise fault(path, None, f"source.yaml maps {ours} to {theirs!r}, which it lacks. Did you mean {guess!r}?")
        mapping[ours] = matches[0]
    if set(JOINTS) <= set(capture.names):
        return {name: capture.names.index(name) for name in JOINTS} | mapping
    if "head" not in mapping and (head := rig.head()) is not None:
        mapping["head"] = head
    for parts, (end_words, lower_words) in LIMBS.items():
        ends = {side: mapping.get(f"{side}_{parts[2]}", rig.limb_end(side, end_words, lower_words)) for side in "lr"}
        for side, other in ("lr", "rl"):
            if (end := ends[side]) is not None:
                limb = rig.limb(end, ends[other])
                mapping = {f"{side}_{part}": joint for part, joint in zip(parts[::-1], limb, strict=False)} | mapping
    if missing := [name for name in NEEDED if name not in mapping]:
        lines = "".join(f"\n  {name}: NAME" for name in missing)
        listed = [name for name in capture.names if not name.endswith("_end")]
        raise fault(
            path,
            None,
            f"no joint was found for {', '.join(missing)}. Its joints are {', '.join(listed[:80])}"
            f"{', ...' * (len(listed) > 80)}. Write these lines, with those names, in the source's source.yaml:"
            f"\njoints:{lines}",
        )
    return {name: mapping[name] for name in JOINTS if name in mapping}


class _Rig:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.words = [set(words(name)) for name in capture.names]
        whole = np.isfinite(capture.positions).all(axis=(1, 2))
        self.pose = capture.positions[np.argmax(whole)]
        self.tiny = 1e-4 * np.ptp(self.pose, axis=0).max()

    def named(self, wanted: set[str]) -> list[int]:
        return [joint for joint, found in enumerate(self.words) if found & wanted and not found & CONTROLS]

    def head(self) -> int | None:
        for candidates in (self.named({"head"}), self.named({"neck"})[::-1]):
            if candidates:
                return candidates[0]
        # Rigify numbers the neck and head as further spine bones.
        spine = [joint for joint in self.named({"spine"}) if "006" in self.words[joint]]
        return spine[0] if spine else None

    def limb_end(self, side: str, end_words: set[str], lower_words: set[str]) -> int | None:
        """The first hand or foot that hangs from a limb, or else the far end of a forearm or shin."""
        sides = {"l": {"l", "left"}, "r": {"r", "right"}}[side]
        tips = [joint for joint in self.named(lower_words) if "end" in self.words[joint]]
        for joint in self.named(end_words) + tips:
            if self.words[joint] & sides and not self.words[joint] & TWISTS and len(self.limb(joint, None)) == 3:
                return joint
        return None

    def limb(self, end: int, other_end: int | None) -> list[int]:
        """The end and up to two joints above it, but no twist bones and nothing the other side shares."""
        shared = set() if other_end is None else set(ancestors(self.capture, other_end))
        chain = [end]
        for joint in ancestors(self.capture, end):
            if joint in shared or len(chain) == 3:
                break
            coincides = np.linalg.norm(self.pose[joint] - self.pose[chain[-1]]) <= self.tiny
            if not (coincides or self.is_twist(joint)):
                chain.append(joint)
        return chain

    def is_twist(self, joint: int) -> bool:
        """Named as one, or a later piece of its parent, as Rigify's `forearm.L.001` is of `forearm.L`."""
        names, parent = self.capture.names, self.capture.parents[joint]
        stem, _, number = names[joint].rpartition(".")
        piece = parent >= 0 and number.isdigit() and stem in (names[parent], names[parent].rpartition(".")[0])
        return piece or bool(self.words[joint] & TWISTS)
