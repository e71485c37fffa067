"""Draws a clip's frames: a marked floor, a shadow, the figure and a caption."""

import math
import textwrap
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stickgen.motion.skeleton import Array
from stickgen.motion.write.camera import Camera
from stickgen.motion.write.figure import COLOURS, FLOOR_RADIUS, LIGHT, MARK_SPACING, STROKES, with_feet_and_eyes

OVERSAMPLING = 3  # Pillow's shapes have hard edges, so they are drawn larger and averaged down.
_TURN = np.linspace(0, 2 * np.pi, 90, endpoint=False)
RIM = FLOOR_RADIUS * np.stack([np.cos(_TURN), 0 * _TURN, np.sin(_TURN)], axis=1)
_STEPS = np.arange(-4, 5) * MARK_SPACING
GRID = np.array([(x, 0, z) for x in _STEPS for z in _STEPS])


def caption(text: str, width: int, height: int, font_size: int, centred: bool = True) -> Image.Image:
    """Up to two lines of text, ending in dots if there is more."""
    band = Image.new("RGB", (width, height), COLOURS["sky"])
    font = ImageFont.load_default(font_size)
    # Pillow's own font, the same on every machine, has no accented letters.
    text = "".join(c for c in unicodedata.normalize("NFKD", " ".join(text.split())) if not unicodedata.combining(c))
    letters = max(4, int(0.88 * width * len(text) / max(font.getlength(text), 1)))
    lines = "\n".join(textwrap.wrap(text, letters, max_lines=2, placeholder="..."))
    x, anchor, align = (width / 2, "mm", "center") if centred else (font_size / 2, "lm", "left")
    ImageDraw.Draw(band).text((x, height / 2), lines, COLOURS["body"], font, anchor, font_size / 5, align)
    return band


def _stroke(pen: ImageDraw.ImageDraw, points: list[list[float]], radius: float, colour: str) -> None:
    """A line with round ends through (x, y, pixels a metre) points."""
    for x, y, scale in points:
        r = max(radius * scale - 0.5, 0)
        pen.ellipse((round(x - r), round(y - r), round(x + r), round(y + r)), colour)
    for (x0, y0, scale0), (x1, y1, scale1) in pairwise(points):
        length = math.hypot(x1 - x0, y1 - y0) or 1
        dx, dy = (y1 - y0) / length, (x0 - x1) / length
        r0, r1 = radius * scale0 - 0.5, radius * scale1 - 0.5
        corners = ((x0, y0, r0), (x1, y1, r1), (x1, y1, -r1), (x0, y0, -r0))
        pen.polygon([(round(x + dx * r), round(y + dy * r)) for x, y, r in corners], colour)


class Scene:
    """Square pictures of one clip. A description takes a band across the top."""

    def __init__(self, clip: Array, camera: str, size: int, description: str = "") -> None:
        self.size = size
        self.band = size // 8 if description.strip() else 0
        self.points = with_feet_and_eyes(clip)
        self.camera = Camera(clip, camera)
        self.page = Image.new("RGB", (size, size), COLOURS["sky"])
        if self.band:
            self.page.paste(caption(description, size, self.band, max(8, size // 23)))
        self._floor_focus, self._floor = np.full(3, np.inf), self.page

    def pixels(self, points: Array, frame: int) -> Array:
        """x, y and pixels a metre, in the oversampled picture."""
        scale = OVERSAMPLING * (self.size - self.band) / (2 * self.camera.half_view)
        centre = OVERSAMPLING * np.array([self.size, self.size + self.band, 0]) / 2
        return centre + (self.camera.project(points, frame) - [0, self.camera.rise, 0]) * [scale, -scale, scale]

    def _draw_floor(self, frame: int) -> Image.Image:
        """A disc that goes with the camera, and marks that stay where they are in the world."""
        focus = self.camera.focus[frame]
        if np.abs(focus - self._floor_focus).max() < 1e-4:
            return self._floor
        under = focus * [1, 0, 1]
        if abs(focus[1] - self._floor_focus[1]) > 1e-4:
            disc = Image.new("L", (self.size * OVERSAMPLING,) * 2)
            ImageDraw.Draw(disc).polygon(self.pixels(under + RIM, frame)[:, :2].ravel().tolist(), 255)
            mask = disc.reduce(OVERSAMPLING)
            mask.paste(0, (0, 0, self.size, self.band))
            self._disc = self.page.copy()
            self._disc.paste(COLOURS["floor"], mask=mask)
        self._floor_focus, self._floor = focus, self._disc.copy()
        marks = np.round(under / MARK_SPACING) * MARK_SPACING + GRID
        inside = FLOOR_RADIUS - 0.05 - np.linalg.norm(marks - under, axis=1)
        x, y, scale = self.pixels(marks, frame).T / OVERSAMPLING
        wide = 0.04 * scale * np.clip(inside / 0.4, 0, 1)
        tall = wide * max(self.camera.axes[2, 1], 0.3)
        self._stamp_marks(np.stack([x, y, wide, tall], axis=1)[(wide > 0.5) & (y - tall > self.band)])
        return self._floor

    def _stamp_marks(self, marks: Array) -> None:
        for x, y, wide, tall in marks.tolist():
            if -wide < x < self.size + wide and y < self.size + tall:
                stamp = _dot(round(wide * 2), round(tall * 2))
                self._floor.paste(COLOURS["mark"], (round(x - stamp.width / 2), round(y - stamp.height / 2)), stamp)

    def draw(self, frame: int) -> Image.Image:
        picture = self._draw_floor(frame).copy()
        figure = self.pixels(self.points[frame], frame)
        shadow = self.pixels(self.points[frame] + self.points[frame, :, 1:2] * LIGHT, frame)
        # Only the box round the figure is oversampled, which is most of the time saved.
        both = np.concatenate([figure, shadow]) / OVERSAMPLING
        pad = 0.14 * both[:, 2:] + 2
        left, top = np.clip((both[:, :2] - pad).min(axis=0), (0, self.band), self.size - 1).astype(int).tolist()
        right, bottom = np.clip((both[:, :2] + pad).max(axis=0), (left + 1, top + 1), self.size).astype(int).tolist()
        patch = picture.crop((left, top, right, bottom))
        patch = patch.resize((patch.width * OVERSAMPLING, patch.height * OVERSAMPLING), Image.Resampling.NEAREST)
        corner = OVERSAMPLING * np.array([left, top, 0])
        on_floor, upright = (shadow - corner).tolist(), (figure - corner).tolist()
        pen = ImageDraw.Draw(patch)
        for _, radius, joints in STROKES:
            _stroke(pen, [on_floor[joint] for joint in joints], min(radius, 0.06) * 0.8, COLOURS["shadow"])
        for colour, radius, joints in sorted(STROKES, key=lambda s: sum(upright[j][2] for j in s[2]) / len(s[2])):
            _stroke(pen, [upright[joint] for joint in joints], radius, COLOURS[colour])
        picture.paste(patch.reduce(OVERSAMPLING), (left, top))
        return picture


@cache
def _dot(width: int, height: int) -> Image.Image:
    large = Image.new("L", (max(width, 1) * 4, max(height, 1) * 4))
    ImageDraw.Draw(large).ellipse((0, 0, large.width - 1, large.height - 1), 255)
    return large.reduce(4)
