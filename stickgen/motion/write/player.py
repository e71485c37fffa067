"""One HTML file that plays a clip with no network."""

from importlib.resources import files
from pathlib import Path

from stickgen.motion.skeleton import FPS, Array
from stickgen.motion.write import figure
from stickgen.motion.write.camera import CAMERAS, DISTANCE, Camera


def write_player(clip: Array, path: Path, description: str, camera: str) -> None:
    from jinja2 import Template

    views = [Camera(clip, name) for name in CAMERAS]
    scene = {
        "fps": FPS,
        "frames": figure.with_feet_and_eyes(clip.astype(float)).round(3).tolist(),
        "focus": views[0].focus.round(4).tolist(),
        "halfView": max(view.half_view + abs(view.rise) for view in views),
        "distance": DISTANCE,
        "cameras": CAMERAS,
        "camera": camera,
        "colours": figure.COLOURS,
        "strokes": figure.STROKES,
        "light": figure.LIGHT,
        "markSpacing": figure.MARK_SPACING,
        "floorRadius": figure.FLOOR_RADIUS,
    }
    template = Template(files(__package__).joinpath("player.html").read_text(encoding="utf-8"), autoescape=True)
    path.write_text(template.render(description=description, scene=scene), encoding="utf-8")
