"""How long a new user waits, beside an earlier release. In processor seconds, which other work disturbs least."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from timing import verdict

ROOT = Path(__file__).parents[1]
RELEASE = "752a822"
TARGET = 0.6
COLD_ROUNDS, WARM_ROUNDS = 3, 5
AEC_STEP = """
import pettingzoo, taran_rl.envs
env = pettingzoo.make("aec", "taran_rl/taran-v0")
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
env.last()
"""
MATCH = ("-m", "taran_rl.cli", "match", "--games", "1000", "--quiet")
CHAMPION = (*MATCH, "champion", "thrifty")
COLD = {
    "the first AEC step": ("-c", AEC_STEP),
    "the first scripted match": (*MATCH, "thrifty", "random"),
    "the first champion match": CHAMPION,  # last, so that its cache is the one that stays
}


class Version:
    """A source tree, with a compile cache of its own."""

    def __init__(self, source: Path, home: Path) -> None:
        self._home, self._cache = home, home / "cache"
        folders = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
        for package, folder in folders.items():
            shutil.copytree(source / folder, home.joinpath(*package.split(".")))
        (home / "taran_rl/__init__.py").touch()  # so that no part is taken from the installed package
        self.seconds(("-m", "compileall", "-q", "taran_rl"))  # as installing does

    def seconds(self, arguments: tuple[str, ...], cold: bool = False) -> float:
        if cold:
            shutil.rmtree(self._cache, ignore_errors=True)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self._cache), "PYTHONPATH": str(self._home)}
        before = _seconds_of_children()
        subprocess.run(
            [sys.executable, *arguments], cwd=self._home, env=environment, stdout=subprocess.DEVNULL, check=True
        )
        return _seconds_of_children() - before


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def unpack_release(folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def in_turns(name: str, both: tuple[Version, Version], arguments: tuple[str, ...], cold: bool) -> bool:
    rounds = COLD_ROUNDS if cold else WARM_ROUNDS
    turns = [[version.seconds(arguments, cold) for version in both] for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    figure = f"{ours:.2f} s, {ours / theirs:.2f} of the release's {theirs:.2f} s"
    return verdict(name, figure, f"{TARGET}", ours <= TARGET * theirs)


def measure() -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        both = Version(ROOT, folder / "ours"), Version(unpack_release(folder / "source"), folder / "release")
        for name, arguments in COLD.items():
            yield in_turns(name, both, arguments, cold=True)
        yield in_turns("a champion match, warm", both, CHAMPION, cold=False)
