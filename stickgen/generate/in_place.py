"""Take travel and turning out of a clip, and keep its sway and height."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from stickgen.generate.trajectory import Root, roots_of_keys
from stickgen.motion import skeleton as sk
from stickgen.motion.aim import aims_ahead
from stickgen.motion.cleanup import smoothed
from stickgen.motion.features import RATES
from stickgen.motion.skeleton import FPS, Array
from stickgen.motion.write.animation import Animation, Travel

# From nearly a constant velocity, which an engine can match exactly, down to following every frame.
_STIFFNESSES = 10.0 ** np.arange(7, -2, -1)
_LOOP_MARGIN = 600  # Frames of other cycles at each end: the stiffest fit feels an end for about 80.
_SWAY, _TWIST = 0.15, np.radians(10)  # The most that is left in.
_STANDING = 0.3  # m. With both feet within this of where they began, turning is a twist of the body and stays.


def remove_travel(clip: Array, loop: bool) -> tuple[Array, Travel]:
    """Return the clip over the origin, and the mean rates taken out: the steadiest that keep it there.

    Taking out the pelvis's every move would make a standing figure's feet slide as it sways.
    """
    margin = _LOOP_MARGIN if loop else 0
    own = slice(margin, margin + len(clip))
    position, facing = roots_of_keys(Animation(clip, loop=True).padded(margin) if loop else clip)
    root = Root(
        _stiffest(position, lambda fit: np.linalg.norm(fit - position, axis=1)[own].max() < _SWAY),
        _facing_to_remove(clip, np.unwrap(facing), own, loop),
    )
    rates = root.at(slice(own.start, own.stop + 1)).rates()[:, RATES].mean(axis=0) * FPS
    return root.at(own).to_local(clip), Travel(*rates.tolist())


def _facing_to_remove(clip: Array, facing: Array, own: slice, loop: bool) -> Array:
    """Return the part of the hips' facing that counts as turning. `own` is the clip's own frames within `facing`."""
    if aims_ahead(clip):  # The hips stand off the target and swing round to it. Only a loop loses its turn, to close.
        turn = _stiffest(facing, lambda _: True) if loop else np.zeros(len(facing))
        return turn - turn[own].mean()
    standing = np.linalg.norm(sk.over_floor(clip[:, sk.ANKLES] - clip[0, sk.ANKLES]), axis=-1).max() < _STANDING
    steady = gaussian_filter1d(facing, 6, mode="nearest")  # Without the swing of each stride.
    return _stiffest(facing, lambda fit: standing or abs(fit - steady)[own].max() < _TWIST)


def _stiffest(values: Array, is_close: Callable[[Array], bool]) -> Array:
    fits = (smoothed(values, stiffness, order=2).astype(float) for stiffness in _STIFFNESSES)
    return next((fit for fit in fits if is_close(fit)), values)
