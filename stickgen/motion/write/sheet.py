"""Many clips at a glance."""

from pathlib import Path

import numpy as np
from PIL import Image

from stickgen.files import replacing
from stickgen.motion.skeleton import Array
from stickgen.motion.write.picture import Scene, caption

CELL, LABEL = 160, 22  # Pixels.


def contact_sheet(rows: list[tuple[str, Array]], path: Path, columns: int = 8, camera: str = "three-quarter") -> None:
    """A PNG with one labelled row of evenly spaced frames for each clip."""
    sheet = Image.new("RGB", (columns * CELL, len(rows) * (LABEL + CELL)))
    for row, (label, clip) in enumerate(rows):
        top = row * (LABEL + CELL)
        sheet.paste(caption(label, sheet.width, LABEL, 14, centred=False), (0, top))
        scene = Scene(clip, camera, CELL)
        for column, frame in enumerate(np.linspace(0, len(clip) - 1, columns).round().astype(int)):
            sheet.paste(scene.draw(frame), (column * CELL, top + LABEL))
    with replacing(Path(path)) as scratch:
        sheet.save(scratch, "PNG")
