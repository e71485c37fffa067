"""Summarise the text that a model was trained on, for the warning about unfamiliar prompts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from stickgen.curate.clipset import Example


def learn_vocabulary(
    train: Sequence[Example], val: Sequence[Example], base: Mapping[str, Any] | None
) -> dict[str, Any] | None:
    """Return the `vocabulary` of a model's record. `base` is the record of the model that training started from."""
    if base is not None and not base.get("vocabulary"):
        return None
    words = {word for example in train for caption in example.captions for word in re.findall(r"\w+", caption.lower())}
    return {"version": 0, "words": " ".join(sorted(words.union(base["vocabulary"]["words"].split() if base else ())))}
