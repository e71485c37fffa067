"""The corrections that hold a sample to known values, key poses, a reference clip and a straight course.

B clips, T frames, F features.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stickgen.model.network import Network
from stickgen.motion.features import CONTACT, TURN
from stickgen.motion.skeleton import Array

_KEY_SIGMA = 5  # Frames over which a key's miss is spread.
_COURSE_SIGMA = 15  # Frames. Turning slower than this counts as a change of course, and faster as a twist of the body.


class Conditions:
    """Features are [T, F] or [B, T, F], NaN where they say nothing. Those shorter than `frames` are padded.

    `held` values are given to the network and replace its prediction, which is all that a version 1 network gets.
    `keys` are single frames: they are given too, and their miss is spread over the frames around them.
    `like` replaces the prediction until the share `release` [T] of sampling is done, which is the same as starting
    from a noised copy of it (SDEdit, Meng et al. 2022). Where `straight` [B, T] is true, drift is taken out of the
    course, which is then straight ahead or that of `like`.
    """

    def __init__(
        self,
        network: Network,
        clips: int,
        frames: int,
        *,
        loop: bool = False,
        held: Array | None = None,
        keys: Array | None = None,
        like: Array | None = None,
        release: Array | None = None,
        straight: Array | None = None,
    ) -> None:
        def padded(values: Array, fill: float) -> Tensor:
            tensor = torch.from_numpy(values.astype(np.float32)).to(network.feature_mean.device)
            return functional.pad(tensor, (0, 0, 0, frames - values.shape[-2]), value=fill).expand(clips, -1, -1)

        def standard(features: Array | None) -> Tensor | None:
            if features is None or np.isnan(features).all():
                return None
            return network.standard_motion(padded(features, torch.nan))

        self._loop = loop
        self._held, self._keys, self._like = standard(held), standard(keys), standard(like)
        self._release = None if release is None else padded(release[:, None], 0)
        self._straight = padded(straight[..., None], 0) if straight is not None and straight.any() else None
        self._course = -network.feature_mean[TURN] / network.feature_scale[TURN]  # No turn.
        if self._like is not None and self._release is not None:  # Its course is the last thing that a variation loses.
            share = 1 - (1 - self._release) ** 8
            self._course = self._course + share * (self._like[..., TURN] - self._course).nan_to_num()
        given = [values for values in (self._held, self._keys) if values is not None]
        self.known = torch.where(given[0].isnan(), given[-1], given[0]) if given else None
        if self.known is not None:
            self.known[..., CONTACT] = torch.nan  # The network is never given these.

    def apply(self, clean: Tensor, start: float, end: float) -> Tensor:
        if self._straight is not None:
            turn = (clean[..., TURN] - self._course) * self._straight
            clean[..., TURN] -= self._straight * self._local_mean(turn, self._straight, _COURSE_SIGMA)
        if self._like is not None and self._release is not None:
            # A little weight stays to the end. It keeps detail that the network cannot make itself.
            weight = ((self._release - start) / (end - start)).clamp(max=1).maximum(self._release**3)
            clean = clean + weight * (self._like - clean).nan_to_num()
        if self._keys is not None:
            clean = clean + self._local_mean((self._keys - clean).nan_to_num(), ~self._keys.isnan(), _KEY_SIGMA)
        return clean if self._held is None else torch.where(self._held.isnan(), clean, self._held)

    def _local_mean(self, values: Tensor, present: Tensor, sigma: int) -> Tensor:
        """The Gaussian-weighted mean over time of the `present` values, which fades to 0 away from them."""
        frames, radius = values.shape[1], 3 * sigma
        kernel = torch.exp(-0.5 * (torch.arange(-radius, radius + 1, device=values.device) / sigma) ** 2)
        index = torch.arange(-radius, frames + radius, device=values.device)
        both = torch.stack([values, present.float()])[:, :, index % frames]
        if not self._loop:
            both = both * ((index >= 0) & (index < frames))[:, None]
        total, weight = functional.conv1d(both.transpose(2, 3).reshape(-1, 1, len(index)), kernel[None, None]).chunk(2)
        return (total / weight.clamp(min=1)).reshape(len(values), -1, frames).transpose(1, 2)
