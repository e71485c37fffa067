"""The work in a training stage, by arithmetic alone, so that it can be priced without torch."""

from dataclasses import dataclass

from stickgen.model.settings import FRAMES_PER_TOKEN, Shape
from stickgen.motion.skeleton import MAX_FRAMES
from stickgen.train.settings import LoraSettings, Schedule

TEXT_WIDTHS = {"minilm": 384, "clip": 512, "hf": 768}  # A Hugging Face encoder is taken to be as wide as BERT.
CAPTION_TOKENS = 32  # The longest caption of a typical batch.
_TOKEN_VALUES = FRAMES_PER_TOKEN * 53  # motion.features.FEATURES, whose module is slow to import.
_INPUT_VALUES = _TOKEN_VALUES + FRAMES_PER_TOKEN * 18  # With the mask of known values.


@dataclass(frozen=True)
class Work:
    steps: int
    frames: int
    flops: float
    parameters: int
    memory_gb: float  # Projected peak on one GPU in bf16, with the batch unsplit.


def parameters(shape: Shape, text_width: int) -> int:
    block = 6 * shape.width + 3 * shape.hidden + 6
    prompt = 2 * text_width + 2 * shape.width + 38
    rest = 9 * shape.width + _INPUT_VALUES + 2 * _TOKEN_VALUES + 107
    return shape.width * (shape.layers * block + prompt + rest) + 2 * _TOKEN_VALUES


def train_flops_per_frame(
    shape: Shape, frames: float, frozen: bool = False, words: int = CAPTION_TOKENS, text_width: int = 512
) -> float:
    """Forward and backward, for clips of this length. Frozen weights need no gradient of their own."""
    width, tokens = shape.width, frames / FRAMES_PER_TOKEN
    blocks = shape.layers * (tokens * (4 * width + 3 * shape.hidden) + words * 2 * width)
    hidden = width * (blocks + tokens * 2 * _TOKEN_VALUES + words * width + 10 * width)
    inputs = width * (tokens * _INPUT_VALUES + (1 + words) * text_width)  # These pass no gradient back.
    attention = shape.layers * 2 * tokens * (tokens + words) * width
    return 2 * ((2 if frozen else 3) * hidden + (1 if frozen else 2) * inputs + 3 * attention) / frames


def training_work(shape: Shape, schedule: Schedule, encoder: str, clips: int, mean_frames: float) -> Work:
    """`clips` counts the training split with its mirrors; `mean_frames` is a drawn clip's mean length."""
    steps, count = schedule.steps(clips), parameters(shape, TEXT_WIDTHS[encoder])
    frames = round(steps * schedule.batch_size * mean_frames)
    flops = frames * train_flops_per_frame(shape, mean_frames, isinstance(schedule, LoraSettings))
    tokens = schedule.batch_size * MAX_FRAMES / FRAMES_PER_TOKEN
    activations = tokens * shape.layers * (40 * shape.width + 8 * shape.hidden)
    # 26 bytes a weight: itself, its gradient, two Adam moments, the average, the best so far, a bf16 copy.
    return Work(steps, frames, flops, count, 1 + (26 * count + activations) / 1e9)
