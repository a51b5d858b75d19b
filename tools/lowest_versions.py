"""Prints pip constraints that hold each dependency at the lowest version that pyproject.toml allows.

Torch stays at the version in constraints.txt: its other builds are gigabytes each.
"""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

for requirement in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
    bound = re.match(r"([\w-]+)>=([\d.]+)", requirement)
    if bound is None:
        raise SystemExit(f"{requirement} has no lower bound in pyproject.toml")
    if bound[1] != "torch":
        print(f"{bound[1]}=={bound[2]}")
print(*re.findall(r"^torch==.*", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
