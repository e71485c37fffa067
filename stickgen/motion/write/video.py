"""GIF and MP4."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from stickgen.motion.skeleton import FPS, Array
from stickgen.motion.write.figure import COLOURS
from stickgen.motion.write.picture import Scene

# The colours that meet at an edge, and how many shades go between them. Few shades make a small file.
EDGES = (("sky", "body", 3), ("sky", "left", 2), ("sky", "right", 2), ("body", "left", 1), ("left", "right", 1))


@cache
def _palette() -> Image.Image:
    rgb = {name: np.array(ImageColor.getrgb(colour)) for name, colour in COLOURS.items()}
    shades = [np.linspace(rgb[one], rgb[other], count + 2)[1:-1] for one, other, count in EDGES]
    image = Image.new("P", (1, 1))
    image.putpalette(np.vstack([*rgb.values(), *shades]).round().astype(np.uint8).tobytes())
    return image


def write_gif(clip: Array, path: Path, description: str, camera: str, size: int) -> None:
    scene = Scene(clip, camera, size, description)
    frames = (scene.draw(frame).quantize(palette=_palette(), dither=Image.Dither.NONE) for frame in range(len(clip)))
    next(frames).save(path, "GIF", save_all=True, append_images=frames, duration=1000 // FPS, loop=0, optimize=True)


def write_mp4(clip: Array, path: Path, description: str, camera: str, size: int) -> None:
    from imageio_ffmpeg import get_ffmpeg_exe

    size += size % 2  # yuv420p halves the colour planes.
    scene = Scene(clip, camera, size, description)
    path.touch()  # If the folder is not writable, this says so more plainly than ffmpeg.
    source = f"-f rawvideo -pix_fmt rgb24 -s {size}x{size} -r {FPS} -i -"
    encoding = "-c:v libx264 -pix_fmt yuv420p -crf 18 -movflags +faststart -f mp4"
    command = [get_ffmpeg_exe(), *f"-y -v error {source} {encoding}".split(), str(path.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        encoder.stdin.writelines(scene.draw(frame).tobytes() for frame in range(len(clip)))
    if encoder.returncode:
        raise OSError(f"ffmpeg ended with status {encoder.returncode}")
