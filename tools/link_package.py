"""Lays the top-level folders out as the package `taran_rl`, by links, and puts that on the path.

Editors, mypy and import-linter read files without running them, so they cannot follow the mapping in pyproject.toml.
"""

import shutil
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LINKS = ROOT / "build" / "typed"

folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
shutil.rmtree(LINKS, ignore_errors=True)
for package, folder in folders.items():
    link = LINKS.joinpath(*package.split("."))
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(Path("../../..", folder), target_is_directory=True)
Path(sysconfig.get_path("purelib"), "taran_rl_links.pth").write_text(f"{LINKS}\n")
