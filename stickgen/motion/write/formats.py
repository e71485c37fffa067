"""Writes a clip in the format that a file's extension names."""

from pathlib import Path

import numpy as np

from stickgen.errors import StickgenError
from stickgen.files import replacing
from stickgen.motion.skeleton import JOINTS, Array
from stickgen.motion.write.bvh import write_bvh
from stickgen.motion.write.camera import CAMERAS
from stickgen.motion.write.player import write_player
from stickgen.motion.write.segments import write_segments
from stickgen.motion.write.video import write_gif, write_mp4

EXTENSIONS = (".gif", ".mp4", ".npy", ".motion", ".bvh", ".html")
MIN_SIZE, MAX_SIZE = 64, 2160


def check_output(path: Path | str, camera: str = "three-quarter") -> None:
    """Refuse what `write_motion` would refuse, before any work is spent on the clip."""
    path = Path(path)
    if path.suffix.lower() not in EXTENSIONS:
        raise StickgenError(f"{path}: the extension chooses the format. End the name in {', '.join(EXTENSIONS)}.")
    if camera not in CAMERAS:
        raise StickgenError(f"There is no camera {camera!r}. Choose one of {', '.join(CAMERAS)}.")
    if path.is_dir():
        raise StickgenError(f"{path} is a folder. Give the name of a file.")
    if blocker := next((parent for parent in path.parents if parent.is_file()), None):
        raise StickgenError(f"{path} cannot be made, because {blocker} is a file. Choose another folder.")


def write_motion(
    clip: Array, path: Path | str, *, description: str = "", camera: str = "three-quarter", size: int = 336
) -> None:
    """Write [frames, 16, 3] whole or not at all. `size` is the side of a GIF or MP4 in pixels."""
    check_output(path, camera)
    path, clip = Path(path), np.asarray(clip, dtype=np.float32)
    if clip.shape[1:] != (len(JOINTS), 3) or not len(clip):
        raise StickgenError(f"{path}: the clip has shape {list(clip.shape)}. Give one clip, [frames, 16, 3].")
    if not np.isfinite(clip).all():
        raise StickgenError(f"{path}: the clip has values that are not finite. Cut or repair those frames.")
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise StickgenError(f"{path}: size is {size}. Choose {MIN_SIZE} to {MAX_SIZE} pixels.")
    try:
        with replacing(path) as scratch:
            match path.suffix.lower():
                case ".gif":
                    write_gif(clip, scratch, description, camera, size)
                case ".mp4":
                    write_mp4(clip, scratch, description, camera, size)
                case ".motion":
                    write_segments(clip, scratch, description, camera)
                case ".bvh":
                    write_bvh(clip, scratch)
                case ".html":
                    write_player(clip, scratch, description, camera)
                case ".npy":
                    with scratch.open("wb") as file:
                        np.save(file, clip)
    except OSError as error:
        raise StickgenError(f"{path} cannot be written ({error.strerror or error}). Choose another place.") from None
