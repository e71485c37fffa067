"""How much do SFT and LoRA lower their base's loss on the SFT set's test clips? docs/quality.md has the figures.

python benchmarks/fine_tuning_gain.py VARIANT
"""

import sys
from pathlib import Path

import numpy as np
import torch

from stickgen.curate.clipset import ClipSet, Example
from stickgen.model.folder import load_network
from stickgen.model.loss import draw_noise, flow_loss
from stickgen.motion.skeleton import Array
from stickgen.train.batches import NONE, Batches

NOISE_LEVELS, RESAMPLINGS = 16, 5000


@torch.no_grad()
def weighted_losses(folder: Path, examples: list[Example]) -> Array:
    """Every model meets the same noise."""
    network, _ = load_network(folder)
    batches = (Batches([one], NOISE_LEVELS, seed, range(1), augment=NONE)[0] for seed, one in enumerate(examples))
    losses = [float(flow_loss(network, batch, *draw_noise(batch))) for batch in batches]
    return np.array(losses) * [example.weight for example in examples]


def change(tuned: Array, base: Array, takes: Array) -> str:
    """Whole takes are resampled, because the windows and mirror of one are not independent."""
    after, before = (np.bincount(np.unique(takes, return_inverse=True)[1], losses) for losses in (tuned, base))
    draws = np.random.default_rng(0).integers(len(after), size=(RESAMPLINGS, len(after)))
    low, high = np.percentile(after[draws].sum(1) / before[draws].sum(1) - 1, [2.5, 97.5])
    return f"{after.sum() / before.sum() - 1:+.1%} ({low:+.1%} to {high:+.1%}) over {len(after)} takes"


def main(variant: str) -> None:
    clipset = ClipSet(Path("data/curated/sft"))
    examples = clipset.examples("test")
    takes = np.array([clipset.clips.rows[example.index]["take"] for example in examples])
    sources = np.array([example.source for example in examples])
    base = weighted_losses(Path("models", variant, "pretrain"), examples)
    for phase in ("sft", "lora"):
        tuned = weighted_losses(Path("models", variant, phase), examples)
        print(phase, "all", change(tuned, base, takes))
        for source in np.unique(sources):
            print(phase, source, change(*(column[sources == source] for column in (tuned, base, takes))))


if __name__ == "__main__":
    main(sys.argv[1])
