"""A table as one player sees it: what a game hands to the renderers."""

from collections.abc import Sequence
from typing import NamedTuple

AGENTS = ("player_0", "player_1")
_SUIT_SIGNS = "♠♥♣♦★●▲■"


class Face(NamedTuple):
    """A card as it is shown."""

    rank: str
    suit: int
    trump: bool = False

    def __str__(self) -> str:
        return f"{self.rank}{suit_sign(self.suit)}{'*' if self.trump else ''}"


class Row(NamedTuple):
    label: str
    cards: Sequence[Face | None]  # None lies face down
    small: bool = False
    room: int = 6  # the most cards that it can ever hold


class Scene(NamedTuple):
    lines: list[str]
    rows: list[Row]


def suit_sign(suit: int) -> str:
    return _SUIT_SIGNS[suit] if suit < len(_SUIT_SIGNS) else f"s{suit}"


def result_line(reward: int) -> str:
    return "Drawn" if reward == 0 else f"{AGENTS[reward < 0]} wins"


def scene_text(scene: Scene) -> str:
    width = max(len(row.label) for row in scene.rows)
    rows = [
        f"{row.label:<{width}}  {' '.join('##' if card is None else str(card) for card in row.cards) or '-'}"
        for row in scene.rows
    ]
    return "\n".join(scene.lines + rows)
