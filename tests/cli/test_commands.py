from pathlib import Path

import pytest
from helpers import TINY_RUN, run_python, write_toml


def test_train_then_match(taran):
    write_toml(Path("tiny.toml"), **TINY_RUN)
    options = ("--game", "mini", "--rule", "tie=defender")
    trained = taran.json(
        "train", "--out", "run", "--config", "tiny.toml", "--steps", 512, "--opponent", "bait", *options
    )
    assert trained["steps"] == 512
    result = taran.json("match", "run@greedy", "thrifty", "--games", 100, *options)
    assert result["wins"] + result["draws"] + result["losses"] == result["games"] == 100
    assert (
        result["interval"][0] < result["score"] == (result["wins"] + result["draws"] / 2) / 100 < result["interval"][1]
    )
    assert (result["agents"], result["rules"]["tie"]) == (["run@greedy", "thrifty"], "defender")


def test_a_match_in_words(taran):
    assert "thrifty is better" in taran.text("match", "random", "thrifty", "--games", 200)


def test_a_plugin_that_prints_does_not_spoil_the_json(taran):
    Path("loud.py").write_text(
        "print('hello')\ndef f(o, m):\n    print('hm')\n    return m / m.sum(1, keepdims=True)\n"
    )
    assert taran.json("match", "loud.py:f", "random", "--games", 2)["games"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mtach",), "invalid choice"),
        (("match", "random"), "required: B"),
        (("match", "random", "random", "--games", "ten"), "invalid int value"),
        (("match", "random", "random", "--games", 0), "games must be"),
        (("match", "random", "random", "--game", "chess"), "taran, mini, war"),
        (("match", "random", "random", "--rule", "tie"), "KEY=VALUE"),
        (("match", "random", "random", "--rule", "seed=1"), "unknown rule"),
        (("match", "random", "random", "--rule", "ranks=7"), "28 cards"),
        (("match", "random", "\x1b[2Jbait"), "unknown agent '\\x1b[2Jbait'"),
        (("train", "--out", "run", "--config", "absent.toml"), "cannot read absent.toml"),
    ],
)
def test_a_mistake_gets_one_line(taran, arguments, message):
    assert message in taran.error(*arguments)


@pytest.mark.parametrize(
    ("arguments", "absent"), [(["--help"], "numpy"), (["match", "thrifty", "bait", "--games", "10"], "torch")]
)
def test_quick_commands_import_nothing_heavy(arguments, absent):
    code = f"""
import contextlib, sys
from taran_rl.cli import main
with contextlib.suppress(SystemExit):
    main({arguments})
print({absent!r} in sys.modules)"""
    assert run_python(code).splitlines()[-1] == "False"
