"""The versions that a result depends on."""

import platform
from importlib.metadata import version

_PACKAGES = "taran-rl numpy numba scipy gymnasium pettingzoo torch stable-baselines3 sb3-contrib"


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES.split()}
