"""Actions of the arms and back, on feet that stay put."""

import numpy as np

from stickgen.data.synthetic.body import LEFT, RIGHT, Arm, Body
from stickgen.data.synthetic.wording import Wording
from stickgen.motion.skeleton import Array

BOTH = (LEFT, RIGHT)


def _weight_on_right(body: Body, weight: Array) -> None:
    """The whole body answers a raised left arm."""
    body.shift(weight, left=-body.vary(0.03, 0.015))
    body.hip_tilt += 3 * weight
    body.side_bend -= body.vary(3, 2) * weight


def wave(body: Body) -> Wording:
    period, raised = body.paced(1.05, 0.76, 0.56), body.ramp(0.05, 0.75)
    flap = body.size * body.ramp(0.5, 0.4) * body.swing(0.6, period)
    # The upper arm leads the forearm by a moment.
    upper = body.vary(116, 12) + 10 * body.ramp(0.5, 0.4) * body.swing(0.6 - period / 10, period)
    body.pose([LEFT], raised, Arm(body.vary(24, 8), upper, 72, body.vary(48, 5) + 30 * flap), fold=45)
    _weight_on_right(body, raised)
    body.side_bend -= 1.2 * flap
    body.head_tilt += body.vary(6, 4) * raised
    return Wording(
        "a person waves",
        ("someone waves hello", "waving goodbye", "a person greets a friend with a wave", "a figure waves one hand"),
        ("a person waves their {side} hand{pace}", "someone waves{pace} with the {side} hand"),
    )


def raise_hand(body: Body) -> Wording:
    rise = body.paced(1.9, 1.25, 0.85)
    raised = body.ramp(0.15, rise)
    body.pose([LEFT], raised, Arm(body.vary(140, 6), body.vary(75, 8), 25, body.vary(10, 5)), fold=body.vary(55, 15))
    _weight_on_right(body, body.ramp(0.05, 1.2 * rise))
    body.side_bend -= 3 * raised
    body.nod -= 8 * raised
    return Wording(
        "a person raises their {side} hand",
        ("a person raises a hand", "someone puts their {side} hand up", "holding one arm up high"),
        ("a person{pace} raises their {side} hand", "someone{pace} lifts the {side} arm above their head"),
    )


def raise_both_hands(body: Body) -> Wording:
    rise = body.paced(1.9, 1.25, 0.85)
    raised = body.ramp(0.2, rise)
    body.pose(BOTH, raised, Arm(body.vary(62, 10), body.vary(132, 6), 50, body.vary(12, 6)), fold=body.vary(55, 15))
    body.shift(body.pulses([0], 0.6 * rise, 0, 0.7 * rise), up=-0.04 * body.size)
    body.lean -= body.vary(5, 2) * raised
    body.nod -= 10 * raised
    return Wording(
        "a person raises both hands",
        ("a person raises their arms", "hands up in the air", "someone cheers with both arms up"),
        ("a person{pace} raises both hands", "someone{pace} lifts both arms above their head"),
    )


def clap(body: Body) -> Wording:
    period, raised = body.paced(0.9, 0.62, 0.44), body.ramp(0.05, 0.6)
    apart = 0.5 + 0.5 * body.swing(0.6 - period / 4, period)
    wide = body.size * apart
    # With these angles and `wide` at 0, the wrists meet in front of the chest.
    body.pose(BOTH, raised, Arm(body.vary(36, 7), 3 + 22 * wide, -42 + 58 * wide, body.vary(86, 6) - 8 * wide))
    body.shift(raised * (1.4 - apart), up=-0.012)
    body.lean += raised * (body.vary(3, 2) - 2 * apart)
    return Wording(
        "a person claps",
        ("someone applauds", "clapping", "a figure gives a round of applause", "a person is clapping their hands"),
        ("a person claps{pace}", "a person claps their hands{pace}", "someone applauds{pace}"),
    )


def punch(body: Body) -> Wording:
    period = body.paced(1.5, 1.1, 0.8)
    guard = body.ramp(0, 0.6)
    body.step(RIGHT, 0.1, 0.45, np.array([-0.17, 0, -body.vary(0.28, 0.05)]), 0.06)
    body.shift(guard, left=-0.015, up=-body.vary(0.06, 0.015), forward=-0.12)
    body.pose(BOTH, guard, Arm(body.vary(24, 5), 8, -18, body.vary(122, 6)))
    starts = body.beats(0.75, period, 0.5 * period)
    wind_up = body.pulses(starts - 0.25 * period, 0.28 * period, 0, 0.25 * period)
    strike = body.pulses(starts, 0.28 * period, 0.05 * period, 0.42 * period)
    body.arms[LEFT, :, 0] -= 18 * wind_up
    body.pose([LEFT], strike, Arm(body.vary(94, 6), 44, -40, 6))
    body.twist += body.size * (10 * wind_up - 30 * strike)
    body.hip_turn -= 8 * guard + 12 * strike
    body.shift(strike - 0.3 * wind_up, forward=0.08 * body.size)
    body.lean += 5 * guard + 6 * strike
    return Wording(
        "a person punches",
        ("someone throws punches", "a person is boxing", "a boxer jabs with the {side} hand"),
        ("a person punches{pace} with their {side} hand", "someone{pace} throws a punch with the {side} fist"),
    )


def bow(body: Body) -> Wording:
    down, depth = body.paced(1.25, 0.9, 0.6), 58 * body.size
    starts = body.beats(0.2, 2.2 * down + 1, 2 * down + 0.3)
    bent = body.pulses(starts, down, 0.35, 1.1 * down)
    body.lean += depth * bent
    body.nod += 18 * body.pulses(starts + 0.1, down, 0.35, 1.1 * down)
    body.shift(bent, up=-0.004, forward=-0.0021 * depth)
    body.pose(BOTH, bent, Arm(body.vary(0.7 * depth, 6), 6, -20, body.vary(22, 8)))
    return Wording(
        "a person bows",
        (
            "someone takes a bow",
            "bowing politely",
            "a person bows deeply" if body.size > 1 else "a figure bows in thanks",
        ),
        ("a person bows{pace}", "someone{pace} bends forward at the waist in a bow"),
    )


def stretch(body: Body) -> Wording:
    period, raised = body.paced(4.4, 3.3, 2.4), body.ramp(0.05, 0.9)
    over = body.size * body.ramp(0.5, 0.7) * body.swing(0.65, period)
    reach, elbow = body.vary(160, 5), body.vary(26, 8)
    body.pose([LEFT], raised, Arm(20, reach - 14 * over, 80, elbow - 10 * over), fold=20)
    body.pose([RIGHT], raised, Arm(20, reach + 14 * over, 80, elbow + 10 * over), fold=20)
    body.side_bend += 25 * over
    body.hip_tilt += 4 * over
    body.shift(over, left=-0.075)
    body.lean -= 3 * raised
    return Wording(
        "a person stretches",
        ("someone does side stretches", "stretching with arms overhead", "a figure limbers up with side bends"),
        ("a person stretches{pace} from side to side", "someone reaches up and{pace} bends to each side"),
    )
