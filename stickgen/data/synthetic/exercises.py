"""Actions of the whole body, on the spot."""

import numpy as np

from stickgen.data.synthetic.body import LEFT, RIGHT, SIGN, STANDING, Arm, Body, X, blur, ease
from stickgen.data.synthetic.gestures import BOTH
from stickgen.data.synthetic.wording import Wording

GRAVITY = 9.81


def jump(body: Body) -> Wording:
    height, crouch = 0.28 * body.size**2, 0.25 * body.size
    speed = np.sqrt(2 * GRAVITY * height)
    flight, push, settle = 2 * speed / GRAVITY, 2 * crouch / speed, body.paced(0.75, 0.5, 0.34)
    period = body.paced(2.6, 1.95, 1.45)
    take_offs = body.beats(0.1 + settle + 0.22, period, flight + 0.3)
    # Time from the top of each jump. Pushing off and landing are parabolas too, so speed never steps.
    away = np.abs(body.time - take_offs[:, None] - flight / 2) - flight / 2
    airborne = height - GRAVITY / 2 * (away + flight / 2) ** 2
    bent = crouch * (np.minimum(away / push - 1, 0) ** 2 - 1 + ease((away - push) / settle))
    rise = np.where(away < 0, airborne, bent).sum(axis=0)
    body.shift(blur(rise), up=1)
    body.ankles[:, :, 1] += body.vary(1.3, 0.15) * blur(np.maximum(rise, 0))
    low = blur(blur(np.maximum(-rise, 0))) / crouch
    body.shift(low, forward=-0.09)
    body.lean += 30 * body.size * low
    body.nod -= 14 * low
    body.pose(BOTH, body.pulses(take_offs - 0.4 - settle, settle, 0.1, 0.6), Arm(-35, 12, 0, 20))
    thrown = body.pulses(take_offs - 0.42, 0.72, 0, 0.7)
    body.pose(BOTH, thrown, Arm(125 * body.size, body.vary(45, 10), 0, 22), fold=20)
    return Wording(
        "a person jumps",
        ("someone jumps up and down", "jumping in place", "a person jumps high" if body.size > 1 else "a person hops"),
        ("a person jumps{pace}", "a person jumps up{pace}", "someone{pace} crouches and leaps into the air"),
    )


def jumping_jacks(body: Body) -> Wording:
    hop, wide = body.paced(0.66, 0.54, 0.45), 0.36 * body.size
    first = 0.45
    bounce = body.swing(first, hop) * body.ramp(0, 0.35)
    body.shift(bounce - 0.25 * body.ramp(0, 0.35), up=0.085)
    airborne = np.maximum(bounce, 0) ** 2 * (body.time > first)
    body.ankles[:, :, 1] += 0.11 * airborne
    for count, start in enumerate(body.beats(first, hop, 0)):
        for side in BOTH:
            body.step(side, start, hop / 2, SIGN[side] * (body.stance if count % 2 else wide) * X, 0)
    raised = body.ramp(0.1, 0.4) * (0.5 + 0.5 * body.swing(first + 0.2 * hop, 2 * hop))
    body.pose(BOTH, raised, Arm(12, body.vary(156, 7), 85, body.vary(26, 8)))
    body.knees_out += 12 * raised
    return Wording(
        "a person does jumping jacks",
        ("jumping jacks", "someone does star jumps", "a figure jumps, spreading arms and legs"),
        ("a person does jumping jacks{pace}", "someone is{pace} doing star jumps"),
    )


def kick(body: Body) -> Wording:
    beat, angle = body.paced(1.35, 1, 0.76), np.radians(90 * body.size)
    starts = body.beats(0.4, 1.85 * beat, 1.1 * beat)
    balanced = body.pulses(starts - 0.35 * beat, 0.55 * beat, 0.65 * beat, 0.55 * beat)
    knee_up = body.pulses(starts, 0.45 * beat, 0.25 * beat, 0.55 * beat)
    snap = body.pulses(starts + 0.22 * beat, 0.33 * beat, 0.03 * beat, 0.38 * beat)
    chambered = np.array([0.03, 0.48, 0.24])
    extended = np.array([0.02, STANDING - 0.03 - 0.8 * np.cos(angle), 0.8 * np.sin(angle) + 0.03])
    body.ankles[LEFT] += knee_up[:, None] * (chambered - body.footprints[LEFT]) + snap[:, None] * (extended - chambered)
    body.shift(balanced, left=-0.75 * body.stance, up=-0.03)
    body.shift(snap, forward=0.03)
    body.lean -= 8 * knee_up + 12 * body.size * snap
    body.nod += 14 * knee_up
    body.hip_turn -= 10 * knee_up
    body.twist += 14 * knee_up
    body.pose(BOTH, body.ramp(0, 0.6), Arm(15, 14, -15, body.vary(95, 15)))
    body.pose([LEFT], knee_up, Arm(-25, 32, 0, 45))
    body.pose([RIGHT], knee_up, Arm(38, 22, -25, 100))
    return Wording(
        "a person kicks",
        ("someone does a front kick with the {side} leg", "a karate kick with the {side} foot", "a {side} kick"),
        ("a person kicks{pace} with their {side} leg", "someone kicks forward{pace} with the {side} foot"),
    )


def squat(body: Body) -> Wording:
    period = body.paced(2.7, 2, 1.45)
    starts = body.beats(0.15, period, 0.65 * period)
    low = body.pulses(starts, 0.47 * period, 0.03 * period, 0.47 * period)
    # Squared in part: near full height a small drop bends the knees a long way.
    body.shift(low * (0.6 + 0.4 * low), up=-0.41 * body.size)
    body.shift(low, forward=-0.19)
    body.lean += body.vary(33, 5) * low
    body.nod -= 24 * low
    body.knees_out += body.vary(14, 5) * low
    body.pose(BOTH, low, Arm(body.vary(120, 8), 8, -20, body.vary(14, 8)), fold=15)
    return Wording(
        "a person squats",
        ("someone does squats", "a person crouches and stands up", "doing deep knee bends"),
        ("a person squats{pace}", "a person does squats{pace}", "someone squats down{pace} and rises again"),
    )


def sit_down(body: Body) -> Wording:
    seconds = body.paced(2.1, 1.5, 1.05)
    seated = body.ramp(0.2, seconds)
    stooped = body.pulses([0.1], 0.6 * seconds, 0, 0.75 * seconds)
    body.pelvis[:, ::2] *= 1 - 0.9 * seated[:, None]  # A seat stills the sway.
    body.shift(seated * (0.6 + 0.4 * seated), up=-body.vary(0.41, 0.03))
    body.shift(seated, forward=-body.vary(0.39, 0.03))
    body.lean += 36 * body.size * stooped + body.vary(1, 5) * seated
    body.nod -= 14 * stooped
    body.knees_out += body.vary(6, 6) * seated
    body.pose(BOTH, seated, Arm(body.vary(18, 3), 4, -14, body.vary(38, 4)))
    body.arms[:, :, 0] += 28 * stooped
    return Wording(
        "a person sits down",
        ("a person sits", "someone takes a seat", "sitting down on a chair"),
        ("a person sits down{pace}", "someone{pace} lowers themselves onto a chair"),
    )


def dance(body: Body) -> Wording:
    """Step and touch from side to side, with the leading arm thrown up and the other on the hip."""
    beat, wide, first = body.paced(0.62, 0.5, 0.41), 0.3 * body.size, 0.2
    for count, start in enumerate(body.beats(first, beat, 0)):
        side, x = ((LEFT, wide), (RIGHT, wide - 0.16), (RIGHT, -wide), (LEFT, 0.16 - wide))[count % 4]
        body.step(side, start, 0.9 * beat, x * X, 0.09)
    going = body.ramp(0, 0.7)
    sway = going * body.swing(first + 0.45 * beat, 4 * beat)
    body.shift(sway, left=wide - 0.09)
    body.shift(going * (body.swing(first + 0.2 * beat, beat) - 2.2), up=0.028)
    groove = going * body.swing(first + 0.2 * beat, 4 * beat)
    body.hip_tilt -= 7 * groove
    body.hip_turn += 10 * groove
    body.side_bend -= body.vary(9, 3) * groove
    body.head_tilt += 12 * groove
    body.twist += body.vary(16, 5) * groove
    body.pose(BOTH, going, Arm(-5, 38, -55, 95))
    high = Arm(body.vary(40, 10), body.vary(132, 10), 60, 14)
    for side in BOTH:
        body.pose([side], going * (0.5 + 0.5 * SIGN[side] * groove) ** 1.5, high, fold=45)
    return Wording(
        "a person dances",
        ("someone is dancing", "disco dancing", "a figure grooves to music", "a person does a happy dance"),
        ("a person dances{pace}", "someone dances{pace} from side to side, throwing up each arm"),
    )
