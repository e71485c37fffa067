"""Write clips of one length side by side in a GIF."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from stickgen.motion.write.animation import Animation
from stickgen.motion.write.picture import Scene, _palette, frame_durations


def write_side_by_side(animations: Sequence[Animation], path: Path, camera: str, size: int) -> None:
    scenes = [Scene(animation, camera, size) for animation in animations]

    def row(frame: int) -> Image.Image:
        picture = Image.new("RGB", (size * len(scenes), size))
        for column, scene in enumerate(scenes):
            picture.paste(scene.draw(frame), (column * size, 0))
        return picture.quantize(palette=_palette(), dither=Image.Dither.NONE)

    delays = frame_durations(len(animations[0].clip), animations[0].fps, tick=10)
    frames = map(row, range(len(delays)))
    next(frames).save(path, "GIF", save_all=True, append_images=frames, duration=delays, loop=0, optimize=True)
