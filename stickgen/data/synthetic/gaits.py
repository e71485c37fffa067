"""Actions that travel or turn by stepping. Each sets off from standing."""

import numpy as np

from stickgen.data.synthetic.body import LEFT, RIGHT, SIGN, Arm, Body, X, Z, blur, ease
from stickgen.data.synthetic.wording import Wording
from stickgen.motion.skeleton import FPS, Array, turned

FIRST_STEP = 0.16  # s
CLOCK = np.arange(9 * FPS) / FPS  # Runs on past the longest take, because a foot lands where the body is about to be.
SETTING_OFF = ease(CLOCK / 1.2)


def _travel(
    body: Body,
    velocity: Array,
    step_seconds: float,
    *,
    turning: Array | float = 0,
    planted: float = 0.5,
    lift: float = 0.11,
    early: float = 0.6,
    width: float = 0.075,
    behind: float = 0.02,
) -> Array:
    """Follow a path, each foot `planted` for that share of the time. Returns how far the left foot leads, in metres.

    `velocity` is in the body's own frame, and `turning` in degrees a second along CLOCK.
    """
    facing = np.cumsum(SETTING_OFF * turning) / FPS
    path = np.cumsum(turned(SETTING_OFF[:, None] * velocity, np.radians(facing)), axis=0) / FPS
    frames, airborne = len(body.time), 2 * step_seconds * (1 - planted)
    for count, start in enumerate(body.beats(FIRST_STEP, step_seconds, 0)):
        side, midstance = count % 2, start + airborne + step_seconds * planted
        x, z, angle = (np.interp(midstance, CLOCK, curve) for curve in (path[:, 0], path[:, 2], np.radians(facing)))
        spot = x * X + z * Z + turned(SIGN[side] * width * X - behind * Z, angle)
        body.step(side, start, airborne, spot, lift * min(1, 0.6 + 0.2 * count), early)
    body.facing += facing[:frames]
    over_right = body.swing(FIRST_STEP - 0.05, 2 * step_seconds) * body.ramp(-0.1, 0.4)
    body.pelvis += path[:frames] + turned(-0.04 * step_seconds * over_right[:, None] * X, np.radians(body.facing))
    body.hip_tilt += 2.5 * over_right
    body.side_bend -= 1.2 * over_right
    return blur(blur(turned(body.ankles[LEFT] - body.ankles[RIGHT], -np.radians(body.facing))[:, 2]))


def _swing_arms(body: Body, lead: Array, degrees: float, elbow: float) -> None:
    """Arms and shoulders go against the legs, and hips with them. `lead` is about 1 at full stride."""
    for side in (LEFT, RIGHT):
        forward = -SIGN[side] * lead
        body.arms[side, :, 0] += degrees * forward
        body.arms[side, :, 3] += elbow * (0.6 * forward + 0.4 * forward**2)
    body.hip_turn -= 7 * lead
    body.twist += 7 * body.size * lead


def _stroll(body: Body, turning: Array | float = 0) -> None:
    step_seconds, stride = body.paced(0.68, 0.54, 0.45), body.paced(0.47, 0.58, 0.66) * body.vary(1, 0.04)
    lead = _travel(body, stride / step_seconds * Z, step_seconds, turning=turning, lift=0.12 * body.size)
    _swing_arms(body, lead / 0.58, 25 * body.size, body.vary(24, 8))
    body.lean += body.paced(1, 3, 6) * body.ramp(0, 0.6)


def walk(body: Body) -> Wording:
    _stroll(body)
    return Wording(
        "a person walks",
        ("someone is walking", "walking straight ahead", "a figure goes for a walk", "a person takes steps forward"),
        ("a person walks{pace}", "a person walks forward{pace}", "someone walks{pace} in a straight line"),
    )


def walk_and_turn(body: Body) -> Wording:
    turning = np.gradient(body.vary(95, 12) * ease((CLOCK - 0.7) / 1.9)) * FPS
    _stroll(body, turning)
    body.side_bend += 0.04 * turning[: len(body.time)]
    return Wording(
        "a person walks and turns {side}",
        ("a person turns {side}", "walking round a corner to the {side}", "someone veers {side} while walking"),
        ("a person walks{pace} and turns {side}", "someone walks forward{pace}, then makes a {side} turn"),
    )


def walk_backwards(body: Body) -> Wording:
    step_seconds, stride = body.paced(0.72, 0.58, 0.47), body.paced(0.38, 0.45, 0.51) * body.vary(1, 0.05)
    lead = _travel(body, -stride / step_seconds * Z, step_seconds, lift=0.1 * body.size, early=-0.2, width=0.09)
    _swing_arms(body, lead / 0.55, 20 * body.size, 20)
    body.lean -= body.vary(3, 2) * body.ramp(0, 0.6)
    return Wording(
        "a person walks backwards",
        ("someone backs away", "walking in reverse", "a figure retreats step by step", "a person walks backward"),
        ("a person walks backwards{pace}", "someone steps back{pace}", "a person is backing up{pace}"),
    )


def run(body: Body) -> Wording:
    step_seconds, speed = body.paced(0.4, 0.37, 0.33), body.paced(2.0, 2.6, 3.2) * body.vary(1, 0.04)
    lift = body.paced(0.27, 0.35, 0.41) * body.size
    lead = _travel(body, speed * Z, step_seconds, planted=0.26, lift=lift, early=0.2, width=0.06, behind=0.05)
    going = body.ramp(0, 0.6)
    body.pose((LEFT, RIGHT), going, Arm(-12, body.vary(13, 4), -20, body.vary(88, 10)))
    _swing_arms(body, lead / 0.7, 36 * body.size, 16)
    # Highest in flight, which is just after a foot leaves the ground.
    body.shift(going * (body.swing(FIRST_STEP, step_seconds) - 1.1), up=0.032)
    body.lean += body.paced(7, 11, 15) * going
    body.nod -= 6 * going
    return Wording(
        "a person runs",
        (
            "someone is running",
            "running straight ahead",
            "a person runs fast" if body.pace == "fast" else "a person jogs",
        ),
        ("a person runs{pace}", "a person runs forward{pace}", "someone runs{pace} in a straight line"),
    )


def march(body: Body) -> Wording:
    step_seconds = body.paced(0.76, 0.6, 0.48)
    _travel(body, 0 * Z, step_seconds, planted=0.52, lift=0.36 * body.size, early=0, width=body.stance, behind=0)
    lifted = body.ankles[:, :, 1] - body.footprints[:, 1:2]
    body.ankles[:, :, 2] += 0.5 * lifted
    body.pose((LEFT, RIGHT), body.ramp(0, 0.5), Arm(0, 10, -10, body.vary(55, 15)))
    _swing_arms(body, body.swing(FIRST_STEP, 2 * step_seconds) * body.ramp(0, 0.5), 40 * body.size, 30)
    return Wording(
        "a person marches in place",
        ("a person marches", "someone lifts their knees high in turn", "marching on the spot"),
        ("a person marches in place{pace}", "someone marches{pace} on the spot with high knees"),
    )


def side_step(body: Body) -> Wording:
    step_seconds, stride = body.paced(0.62, 0.48, 0.38), body.vary(0.5, 0.04)
    speed = stride / (2 * step_seconds)
    _travel(body, speed * X, step_seconds, planted=0.54, lift=0.07, early=0, width=0.07 + stride / 4, behind=0)
    going = body.ramp(0, 0.6)
    apart = blur(body.ankles[LEFT, :, 0] - body.ankles[RIGHT, :, 0])
    body.pose((LEFT, RIGHT), going, Arm(8, 4 + 38 * body.size * apart, -10, body.vary(35, 12)))
    body.shift(going, up=-body.vary(0.035, 0.015))
    body.lean += 5 * going
    return Wording(
        "a person steps to the {side}",
        ("a person steps sideways", "someone shuffles to the {side}", "walking sideways to the {side}"),
        ("a person sidesteps{pace} to the {side}", "someone moves sideways{pace} to their {side}"),
    )


def spin(body: Body) -> Wording:
    step_seconds = body.paced(0.44, 0.36, 0.3)
    _travel(body, 0 * Z, step_seconds, turning=body.paced(125, 180, 235), lift=0.07, early=0, width=0.11, behind=0)
    going = body.ramp(0, 0.9)
    body.pose((LEFT, RIGHT), going, Arm(5, 70 * body.size, 0, body.vary(18, 8)), fold=15)
    body.shift(going, up=-0.012)
    body.twist += 14 * body.ramp(0, 0.5)
    return Wording(
        "a person spins around",
        ("a person spins", "someone twirls with their arms out", "turning round and round on the spot"),
        ("a person spins {way}{pace}", "someone turns around to the {side}{pace} on the spot"),
    )
