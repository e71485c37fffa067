"""Turn a window's frame labels into events in order, each with its side, direction, pace and count."""

import numpy as np
from scipy.signal import find_peaks

from stickgen.data.computed.labels import Labels, spans
from stickgen.data.lexicon.wording import Event
from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import FPS, Array

FALLS = ("trip and fall", "knocked down")  # Forwards and backwards.
_DIRECTIONS = ("forward", "back", "left", "right")
_SIDES = ("left", "right")
_SHORTEST = 8  # Frames of an event that must lie in the window.
_STANDING_HEAD = 1.2  # m. To lie down from here within a second is to fall.


def find_events(labels: Labels, start: int, end: int) -> list[Event]:
    """The events of frames `start` to `end`. There is always at least one."""
    runs = [(start + a, start + b, label) for a, b, label in spans(labels.body[start:end]) if b - a >= _SHORTEST]
    runs = _with_curves_joined(labels, runs)
    body = [event for index in range(len(runs)) for event in _body_events(labels, runs, index)]
    body = _counted(_with_returns(body))
    limbs = _leg_events(labels, start, end)
    for arms in _counted(_arm_events(labels, start, end)):
        host = max(body + limbs, key=lambda event: _overlap(event, arms), default=None)
        if host is None or _overlap(host, arms) < 0.4 * (arms.end - arms.start):
            limbs.append(arms)
        elif arms.end - arms.start > 0.3 * (host.end - host.start):
            host.alongside = host.alongside or arms
    return _counted(sorted(body + limbs, key=lambda event: event.start)) or [_idle(labels, start, end)]


def _with_curves_joined(labels: Labels, runs: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    """A pivot is part of the curve before it if that bends the same way, and further."""
    joined: list[tuple[int, int, str]] = []
    curving = False
    for start, end, label in runs:
        if joined and joined[-1][2] == "forward":
            turn = _degrees(labels, start, end)
            bends_on = label.startswith("pivot") and _degrees(labels, *joined[-1][:2]) * turn > 0.8 * turn**2
            if bends_on or (curving and label == "forward"):
                joined[-1], curving = (joined[-1][0], end, "forward"), True
                continue
        joined.append((start, end, label))
        curving = False
    return joined


def _overlap(first: Event, second: Event) -> int:
    return min(first.end, second.end) - max(first.start, second.start)


def _body_events(labels: Labels, runs: list[tuple[int, int, str]], index: int) -> list[Event]:
    start, end, label = runs[index]
    before = runs[index - 1][2] if index else ""
    after = runs[index + 1][2] if index + 1 < len(runs) else ""
    if label in _DIRECTIONS:
        return _travel(labels, start, end, label)
    if label == "jump":
        return [_jump(labels, apex) for apex in labels.apexes if start <= apex < end]
    if label.startswith("pivot"):
        turn = abs(_degrees(labels, max(start - 5, runs[0][0]), min(end + 5, runs[-1][1])))
        kind = "spin" if turn > 280 else "about-turn" if turn > 125 else "turn"
        return [Event(kind, start, end, label.split()[1])] if turn > 50 else []
    if label == "standing":
        stops = before in _DIRECTIONS and end - start > FPS
        return [Event("stop", start, start + _SHORTEST)] if stops else []
    if label == "inverted":
        return [Event(label, start, end)]
    low = ("sitting", "kneeling", "lying", "all fours")
    if label in ("crouching", "bent") and end - start < 1.2 * FPS and {before, after} & {"jump", "inverted", *low}:
        return []  # Only the way into or out of something else.
    events = [Event(f"become {label}" if before else label, start, end)]
    rises = after == "standing" or (label in low and after in ("bent", "crouching", *_DIRECTIONS))
    if label == "lying" and labels.pose[max(start - FPS, 0), sk.HEAD, 1] > _STANDING_HEAD and before:
        backwards = bool(labels.pose[start, sk.HEAD, 2] < labels.pose[start, sk.ANKLES, 2].mean())
        events[0].kind = FALLS[backwards]
    if rises and before and label not in low:
        events[0].details.append("and rise")
    elif rises:
        events.append(Event("rise", end, end))
    return events


def _degrees(labels: Labels, start: int, end: int) -> float:
    return float(np.degrees(labels.turn_rate[start:end].sum() / FPS))


def _travel(labels: Labels, start: int, end: int, direction: str) -> list[Event]:
    speeds = labels.speed[start:end]
    if speeds.sum() / FPS < 0.3:
        return []
    speed, turn = float(np.percentile(speeds, 70)), _degrees(labels, start, end)
    posture = max(spans(labels.posture[start:end]), key=lambda run: run[1] - run[0])[2]
    climb = labels.support[end - 1] - labels.support[start]
    if posture != "standing":
        gait = "crawl" if posture in ("all fours", "kneeling") else "walk low"
    elif abs(climb) > 0.28:
        return [Event("ascend" if climb > 0 else "descend", start, end)]
    else:
        gait = "run" if speed > 1.9 else "step" if speeds.sum() / FPS < 0.8 else "walk"
    side = _SIDES[turn < 0]
    if direction in _SIDES:
        return [Event(f"{gait} sideways", start, end, direction)]
    if direction == "forward" and abs(turn) > 150 and gait in ("walk", "run"):
        return [Event(f"{gait} {'circle' if abs(turn) > 250 else 'arc'}", start, end, side)]
    slow, fast = (2.2, 3.8) if gait == "run" else (0.75, 1.4) if gait == "walk" else (0, np.inf)
    details = ["slow"] if speed < slow else ["fast"] if speed > fast else []
    if abs(turn) > 30:
        kind = f"{gait} {direction}"
        if direction == "forward" and abs(turn) > 55 and gait in ("walk", "run"):
            return [Event(f"{gait} turning", start, end, side, details)]
        return [Event(kind, start, end, side, [*details, "veering"])]
    return [Event(f"{gait} {direction}", start, end, "", details)]


def _jump(labels: Labels, apex: int) -> Event:
    start, end = max(apex - 8, 0), min(apex + 8, len(labels.speed))
    leftward, forward = labels.velocity[start:end].mean(0)
    gap = labels.ankles[start:end, 0] - labels.ankles[start:end, 1]
    if gap.min() > 0.04 or gap.max() < -0.04:
        return Event("hop", start, end, _SIDES[int(gap[0] > 0)])
    if abs(turn := _degrees(labels, start, end)) > 70:
        return Event("jump turning", start, end, _SIDES[turn < 0])
    if np.hypot(leftward, forward) < 0.35:
        high = labels.pose[apex, sk.PELVIS, 1] - labels.support[apex] > 1.25
        return Event("jump up", start, end, "", ["high"] * int(high))
    if abs(leftward) > abs(forward):
        return Event("jump sideways", start, end, _SIDES[int(leftward < 0)])
    return Event("jump forward" if forward > 0 else "jump back", start, end)


def _with_returns(events: list[Event]) -> list[Event]:
    """Going forward after going forward and turning about is going back."""
    for first, second, third in zip(events, events[1:], events[2:], strict=False):
        if first.kind == third.kind in ("walk forward", "run forward") and second.kind == "about-turn":
            third.kind = third.kind.replace("forward", "return")
    return events


def _arm_events(labels: Labels, start: int, end: int) -> list[Event]:
    active = labels.arm[start:end] != ""
    events = []
    for first, last, lifted in spans(active.any(1)):
        states, shares = labels.arm[start + first : start + last], active[first:last].mean(0)
        strikes = [sum(label == "strike" for _, _, label in spans(states[:, side])) for side in range(2)]
        if lifted == "False" or (last - first < _SHORTEST and not any(strikes)):
            continue
        main = int(np.argmax(strikes if any(strikes) else shares))
        both = min(strikes) > 0 if any(strikes) else shares.min() > 0.5
        event = Event("", start + first, start + last, "both" if both else _SIDES[main])
        if any(strikes) and sum(strikes) * 2 * FPS > last - first:
            event.kind, event.count = "strike", sum(strikes)
        else:
            event.kind = _arm_kind(states[:, main], labels.arms[event.start : event.end, main])
        events.append(event)
    return events


def _arm_kind(states: Array, arm: Array) -> str:
    def reversals(values: Array, size: float) -> int:
        return sum(len(find_peaks(sign * values, prominence=size)[0]) for sign in (1, -1))

    least = max(3, 0.8 * len(arm) / FPS)
    sideways, upward = np.median(abs(np.diff(arm[:, :2], axis=0)), axis=0)
    if reversals(arm[:, 1], 0.2) >= least and upward > sideways:  # A wide wave also rises and falls.
        return "arm up and down"
    if reversals(arm[:, 0], 0.07) >= least:
        return "wave"
    held = (state for state in ("overhead", "head", "out", "ahead") if np.mean(states == state) > 0.3)
    return f"arm {next(held, 'raised')}"


def _leg_events(labels: Labels, start: int, end: int) -> list[Event]:
    return [
        Event(f"leg {label}", start + first, start + last, _SIDES[side ^ (label == "held")])
        for side in range(2)
        for first, last, label in spans(labels.leg[start:end, side])
        if label and last - first >= (FPS if label == "held" else 4)
    ]


def _idle(labels: Labels, start: int, end: int) -> Event:
    """Name a window with no event by whatever moves most."""
    moved = np.ptp(labels.pose[start:end], axis=0).max(1)
    left, right = moved[[sk.L_WRIST, sk.R_WRIST]]
    if max(left, right) < 0.15:
        return Event("still", start, end)
    if moved[sk.HEAD] > 0.6 * max(left, right):
        return Event("sway", start, end)
    side = "both" if min(left, right) > 0.5 * max(left, right) else _SIDES[int(right > left)]
    return Event("gesture", start, end, side)


def _counted(events: list[Event]) -> list[Event]:
    """Merge each run of one kind of event into one, with a count."""
    merged: list[Event] = []
    for event in events:
        last = merged[-1] if merged else None
        limb = event.kind.startswith(("leg", "strike"))
        if last and last.kind == event.kind and (limb or last.side == event.side):
            last.side = last.side if last.side == event.side else "each"
            last.end, last.count = event.end, last.count + event.count
        else:
            merged.append(event)
    return merged
