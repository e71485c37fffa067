"""The evaluator stage: a small contrastive model that puts captions and clips in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from stickgen.curate.clipset import ClipSet
from stickgen.devices import describe, pick_device
from stickgen.errors import StickgenError
from stickgen.evaluate.settings import EvaluatorSettings
from stickgen.files import read_json, replacing, write_json
from stickgen.model.standard import Standardised
from stickgen.model.texts import stack_texts
from stickgen.motion.features import FEATURES
from stickgen.motion.skeleton import Array
from stickgen.project import Project
from stickgen.train.batches import Batches
from stickgen.train.statistics import fit_statistics

_VERSION = 1
DIMENSIONS = 32  # Few enough for a covariance from a small test split.
_TEMPERATURE = 0.1


class Evaluator(Standardised):
    def __init__(self, width: int, text_width: int) -> None:
        super().__init__(text_width)
        self.frames = nn.Sequential(
            nn.Conv1d(FEATURES, width, 4, stride=2, padding=1), nn.GELU(),
            nn.Conv1d(width, width, 4, stride=2, padding=1), nn.GELU(),
            nn.Conv1d(width, width, 5, padding=4, dilation=2), nn.GELU(),
        )  # fmt: skip
        self.clip = nn.Linear(2 * width, DIMENSIONS)
        self.tokens = nn.Sequential(nn.Linear(text_width, width), nn.GELU())
        self.caption = nn.Linear(2 * width, DIMENSIONS)

    def place_motion(self, features: Tensor) -> Tensor:
        hidden = self.frames(self.standard_motion(features).transpose(1, 2))
        return functional.normalize(self.clip(torch.cat([hidden.mean(2), hidden.amax(2)], 1)))

    def place_text(self, text: Tensor, present: Tensor) -> Tensor:
        hidden = self.tokens(self.standard_text(text))
        strongest = hidden.masked_fill(~present[..., None], -torch.inf).amax(1)
        return functional.normalize(self.caption(torch.cat([hidden[:, 0], strongest], 1)))

    @torch.no_grad()
    def motion_points(self, clips: Sequence[Array]) -> Array:
        device = self.feature_mean.device
        return torch.cat([self.place_motion(torch.tensor(clip, device=device)[None]) for clip in clips]).cpu().numpy()

    @torch.no_grad()
    def text_points(self, texts: Sequence[Array]) -> Array:
        return self.place_text(*(part.to(self.feature_mean.device) for part in stack_texts(texts))).cpu().numpy()


def train_evaluator(project: Project, settings: EvaluatorSettings, device_name: str = "auto") -> dict[str, Any]:
    clipset, device = ClipSet(project.curated / "pretrain"), pick_device(device_name)
    examples, text_width = clipset.examples("train"), clipset.texts[0].shape[1]
    torch.manual_seed(settings.seed)
    evaluator = Evaluator(settings.width, text_width)
    fit_statistics(evaluator, examples)
    optimizer = torch.optim.AdamW(evaluator.to(device).parameters(), weight_decay=0.05)
    # A batch holds clips of one length, so length is no clue to the caption.
    batches = Batches(examples, settings.batch_size, settings.seed, range(settings.steps))
    for step in trange(settings.steps, desc="evaluator", unit=" steps", mininterval=2):
        optimizer.param_groups[0]["lr"] = 3e-3 * min((step + 1) / 20, 1 - step / settings.steps)
        motion, text, present = (part.to(device) for part in batches[step][:3])
        captions = np.array([examples[index].captions[0] for index in batches.plan(step).examples])
        matches = functional.normalize(torch.from_numpy(captions[:, None] == captions).float(), p=1).to(device)
        scores = evaluator.place_motion(motion) @ evaluator.place_text(text, present).T / _TEMPERATURE
        loss = (functional.cross_entropy(scores, matches) + functional.cross_entropy(scores.T, matches)) / 2
        if not loss.isfinite():
            raise StickgenError(f"evaluator: the loss is {loss.item()} at step {step + 1}. Try another evaluator.seed.")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with replacing(project.models / "evaluator") as scratch:
        write_json(scratch / "evaluator.json", {"version": _VERSION, "width": settings.width, "text_width": text_width})
        (scratch / "model.safetensors").write_bytes(save(evaluator.cpu().state_dict()))
    return {**describe(device), "steps": settings.steps, "loss": round(loss.item(), 4)}


def load_evaluator(folder: Path) -> Evaluator:
    record = read_json(folder / "evaluator.json", _VERSION)
    evaluator = Evaluator(record["width"], record["text_width"])
    evaluator.load_state_dict(load_file(folder / "model.safetensors"))
    return evaluator.eval()
