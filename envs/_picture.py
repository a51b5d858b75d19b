"""Draws a scene as an RGB array."""

import functools
import importlib.util
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from taran_rl.envs._scene import Face, Scene, suit_sign

WIDTH, HEIGHT, MARGIN, CARDS_LEFT = 800, 560, 20, 170
FELT, CHALK, PAPER, GOLD, BACK = "#17553a", "#f1f5ee", "#fdfdf8", "#ffe08a", "#2b4a8b"
INKS = ("#1b1b1b", "#c0202c", "#12612c", "#1f56b8", "#7a3db0", "#b85a00", "#00747c", "#6b4a2b")


def scene_picture(scene: Scene) -> np.ndarray:
    """[HEIGHT, WIDTH, 3], uint8"""
    image = Image.new("RGB", (WIDTH, HEIGHT), FELT)
    pen = ImageDraw.Draw(image)
    top = MARGIN
    for line in scene.lines:
        pen.text((MARGIN, top), line, CHALK, _font(17))
        top += 26
    top += 8
    for row in scene.rows:
        width, height = (26, 44) if row.small else (54, 76)
        pen.text((MARGIN, top + height // 2), row.label, CHALK, _font(15), anchor="lm")
        # Long rows wrap once, and then overlap.
        room = WIDTH - CARDS_LEFT - MARGIN - width
        per_line = max(room // (width + 4) + 1, (len(row.cards) + 1) // 2)
        for index, card in enumerate(row.cards):
            line_number, column = divmod(index, per_line)
            left = CARDS_LEFT + column * min(width + 4, room // (per_line - 1))
            _draw_card(pen, card, left, top + line_number * (height + 4), width, height)
        top += (height + 4) * (1 + (len(row.cards) > per_line)) + 8
    return np.array(image)


def _draw_card(pen: ImageDraw.ImageDraw, card: Face | None, left: int, top: int, width: int, height: int) -> None:
    fill = BACK if card is None else GOLD if card.trump else PAPER
    pen.rounded_rectangle((left, top, left + width, top + height), width // 8, fill, CHALK)
    if card is not None:
        for text, level in ((card.rank, 0.3), (suit_sign(card.suit), 0.72)):
            centre = (left + width / 2, top + height * level)
            pen.text(centre, text, INKS[card.suit % len(INKS)], _font(height // 3), anchor="mm")


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Matplotlib ships a font with the suit signs; finding it costs less than importing Matplotlib.
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None
    return ImageFont.truetype(Path(str(spec.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
