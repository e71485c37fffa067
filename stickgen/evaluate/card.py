"""The quality section of a model's card."""

from typing import Any

from stickgen.cards import table
from stickgen.evaluate.table import Row

_FIGURES = {
    "r_at_1": "Retrieval at 1", "r_at_3": "Retrieval at 3", "fid": "FID", "diversity": "Diversity",
    "variety": "Variety within a prompt",
    "slide": "Foot slide (m/s)", "raw_slide": "... before clean-up",
    "stretch": "Limb stretch (%)", "raw_stretch": "... before clean-up",
    "jerk": "Jerk (m/s³)", "raw_jerk": "... before clean-up",
    "penetration": "Floor penetration (cm)", "raw_penetration": "... before clean-up",
}  # fmt: skip


def quality_section(model: Row, real: Row, shuffled: Row) -> str:
    rows = [(label, *(_cell(row.get(key)) for row in (model, real, shuffled))) for key, label in _FIGURES.items()]
    return (
        "On the test split, with the standard deviation over seeds. The evaluator is this project's own,\n"
        "so the figures are not comparable with published HumanML3D scores.\n\n"
    ) + table(("", "This model", "Real clips", "Shuffled captions"), rows)


def _cell(figure: dict[str, Any] | None) -> str:
    return "" if figure is None else figure.get("note") or f"{figure['mean']:.3g} ± {figure['spread']:.2g}"
