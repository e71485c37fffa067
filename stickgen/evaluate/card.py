"""A model's card, in Markdown."""

import re
from collections.abc import Iterable
from typing import Any

from stickgen.evaluate.table import Row
from stickgen.model.folder import Record
from stickgen.model.network import Network

_FIGURES = {
    "r_at_1": "Retrieval at 1", "r_at_3": "Retrieval at 3", "fid": "FID", "diversity": "Diversity",
    "variety": "Variety within a prompt",
    "slide": "Foot slide (m/s)", "raw_slide": "... before clean-up",
    "stretch": "Limb stretch (%)", "raw_stretch": "... before clean-up",
    "jerk": "Jerk (m/s³)", "raw_jerk": "... before clean-up",
    "penetration": "Floor penetration (cm)", "raw_penetration": "... before clean-up",
}  # fmt: skip

_LIMITS = """\
- It knows the movements in its data and no others: an unfamiliar prompt gives the nearest familiar motion.
- One adult body of 16 joints on a flat floor. No fingers, face, objects or second person.
- Prompts are English, up to 77 tokens. Clips over 10 seconds are joined from shorter windows.
- The terms of its training data apply to the model, and may apply to what it makes.
"""


def model_card(variant: str, phase: str, network: Network, record: Record, rows: dict[str, Row]) -> str:
    shape, encoder, runs = network.shape, record["encoder"], record["training"]
    size = sum(weight.numel() for weight in network.parameters())
    sources = [
        (
            name,
            about.get("licence") or "not stated",
            about.get("credit") or ("synthetic" if about["synthetic"] else "not stated"),
        )
        for name, about in record["sources"].items()
    ]
    settings = dict.fromkeys(key for run in runs for key in run if key != "stage")
    quality = [
        (label, *(_cell(rows[name].get(key)) for name in (phase, "real", "shuffled")))
        for key, label in _FIGURES.items()
    ]
    return "\n".join(
        [
            f"# Stick-Gen {variant}{' stand-in' if shape.stand_in else ''}, {phase}\n",
            f"Text to stick-figure motion by flow matching: {size / 1e6:.2f}M parameters, {shape.width} wide, "
            f"{shape.layers} layers, {shape.heads} heads."
            + (f" This is a narrow stand-in, not the full {variant} network." if shape.stand_in else ""),
            f"Text encoder: {encoder['kind']} ({_text(encoder['weights'])}), frozen.\n",
            "## Data\n",
            _table(("Source", "Licence", "Credit"), sources),
            "## Training\n",
            _table(
                ("", *(run["stage"] for run in runs)), [(key, *(run.get(key, "") for run in runs)) for key in settings]
            ),
            "## Quality\n",
            "On the test split, with the standard deviation over seeds. The evaluator is this project's own,",
            "so the figures are not comparable with published HumanML3D scores.\n",
            _table(("", "This model", "Real clips", "Shuffled captions"), quality),
            "## Limits\n",
            _LIMITS,
        ]
    )


def _cell(figure: dict[str, Any] | None) -> str:
    return "" if figure is None else figure.get("note") or f"{figure['mean']:.3g} ± {figure['spread']:.2g}"


def _table(header: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> str:
    return "".join(f"| {' | '.join(map(_text, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def _text(value: Any) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(str(value).split()))
