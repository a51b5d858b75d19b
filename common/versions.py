"""The packages that are installed, and those that a light install leaves out."""

import contextlib
import importlib.util
import platform
import re
from importlib.metadata import PackageNotFoundError, requires, version

_PACKAGES = "taran-rl numpy numba scipy gymnasium pettingzoo torch stable-baselines3 sb3-contrib jax"
_BROUGHT_BY = {"PIL": "pillow", "sb3_contrib": "sb3-contrib", "stable_baselines3": "sb3-contrib"}


class MissingExtra(ModuleNotFoundError):
    """Its message says what to install."""


def package_versions() -> dict[str, str]:
    """The versions that a result depends on. What is not installed had no part in it."""
    versions = {"python": platform.python_version()}
    for name in _PACKAGES.split():
        with contextlib.suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def require_extra(extra: str, needed_by: str, *others: str) -> None:
    """Call it before importing the module that the extra is named for, and the `others` that it brings."""
    for module in (extra, *others):
        if importlib.util.find_spec(module) is None:
            advice = f'install the "{extra}" extra, as in pip install ".[{extra}]"'
            raise MissingExtra(f"{needed_by} needs {module}: {advice}", name=module)


def missing_package(error: ModuleNotFoundError) -> str | None:
    """The dependency of ours whose absence raised `error`, if that is the cause."""
    module = str(error.name)
    package = _BROUGHT_BY.get(module, module)
    needed = (re.split(r"[^\w-]", line)[0] for line in requires("taran-rl") or () if "extra ==" not in line)
    return package if package in needed else None
