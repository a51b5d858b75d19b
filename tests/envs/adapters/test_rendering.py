import contextlib
import io
import json

import gymnasium
import pytest
from helpers import ALL_IDS, DATA, aec

EXAMPLE = json.loads((DATA / "taran.jsonl").read_text().splitlines()[0])


def example_after(moves, **options):
    env = aec(**options)
    env.reset(options=EXAMPLE)
    for move in EXAMPLE["moves"][:moves]:
        env.step(move["action"])
    return env


def test_text_shows_what_the_player_would_want():
    assert example_after(3, render_mode="ansi").render().splitlines() == [
        "Taran | trump ♦ (marked) | stock 18 | player_0 to defend",
        "Tricks: player_0 0, player_1 1, of 6 | last: player_0 attacked, player_1 won",
        "player_1's hand  ## ## ##",
        "attack           8♠ 9♣ 9♦*",
        "player_0's hand  1♠ 3♥ 4♠ 4♥ 4♣ 5♠",
        "last attack      2♠ 6♠ 9♠",
        "last defence     1♦* 7♠ 9♥",
        "cards out        1♦* 2♠ 6♠ 7♠ 9♠ 9♥",
    ]


def test_reveal_shows_the_other_hand():
    assert "player_1's hand  2♥ 3♠ 6♥" in example_after(3, render_mode="ansi", reveal=True).render()


@pytest.mark.parametrize(
    ("encoding", "attack"), [("cp1252", "8S 9C 9D*"), ("ascii", "8S 9C 9D*"), ("utf-8", "8♠ 9♣ 9♦*")]
)
def test_a_terminal_without_suit_signs_gets_letters(encoding, attack):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with contextlib.redirect_stdout(terminal):
        example_after(3, render_mode="human")
    assert attack in terminal.buffer.getvalue().decode(encoding)


def test_human_mode_prints_every_move(capsys):
    example_after(2, render_mode="human")
    assert capsys.readouterr().out.count("Tricks:") == 3


@pytest.mark.parametrize(
    ("game", "rules"),
    [("taran", {}), ("taran", {"ranks": 10, "suits": 12}), ("war", {}), ("blind", {}), ("group", {"players": 6})],
)
def test_pictures_keep_their_size_and_follow_the_game(game, rules):
    env = gymnasium.make(ALL_IDS[game], render_mode="rgb_array_list", **rules)
    env.reset(seed=0)
    for _ in range(4):
        env.step(0)
    frames = env.render()
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((len(frames[0]), 800, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 5
