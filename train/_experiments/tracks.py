"""The benchmark's learning tracks. They are part of its protocol: any change needs a new version."""

from typing import Any, NamedTuple


class Task(NamedTuple):
    """A match that judges a trained agent, under its own rules but for these."""

    opponent: str
    rules: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        return " ".join([self.opponent, *(f"{key}={value}" for key, value in self.rules)])


class Judging(NamedTuple):
    tasks: tuple[Task, ...]
    games: int = 10_000
    exploitability: bool = False


class Track(NamedTuple):
    settings: dict[str, Any]  # an experiment on the track may not set these
    judging: Judging


BASELINE_TASKS = tuple(map(Task, ("random", "highest", "thrifty", "bait")))
_LADDER = (*BASELINE_TASKS, Task("counter"), Task("champion-v1"))
_OTHER_RULES = (("tie", "defender"), ("next_attacker", "alternate"), ("next_attacker", "lot"))
_TRANSFER = (*map(Task, ("highest", "bait", "counter")), *(Task("thrifty", (rule,)) for rule in _OTHER_RULES))


def _track(game: str, opponent: Any, steps: int, judging: Judging, **rules: Any) -> Track:
    return Track({"game": game, "rules": rules, "opponent": opponent, "steps": steps}, judging)


TRACKS = {
    "baseline": _track("taran", "thrifty", 2**20, Judging((Task("thrifty"),))),
    "self-play": _track("taran", "self", 2**21, Judging(_LADDER)),
    "self-play-mini": _track("mini", "self", 2**21, Judging(_LADDER, exploitability=True)),
    "transfer": _track("taran", ["random", "thrifty"], 2**20, Judging(_TRANSFER)),
    "placebo": _track("war", "random", 2**18, Judging((Task("random"),), games=2000), actions=4),
}
