"""The shape of the package, and where it must run."""

import ast
import re

import pytest
from helpers import ROOT, run_python

MAY_IMPORT = {
    "common": set(),
    "envs": {"_common"},
    "agents": {"_common", "envs"},
    "eval": {"_common", "envs", "agents"},
    "train": {"_common", "envs", "agents", "eval"},
    "table": {"_common", "envs", "agents", "eval"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    imported = set()
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= set(re.findall(r"taran_rl(?:\.| import )(\w+)", ast.unparse(node)))
    assert imported - {layer, f"_{layer}"} <= MAY_IMPORT[layer]


def test_python_never_calls_a_part_of_a_kernel():
    """Those are compiled without an entry point, and a call would crash the process."""
    trees = {
        path: ast.parse(path.read_text()) for layer in (*MAY_IMPORT, "cli") for path in (ROOT / layer).glob("*.py")
    }
    functions = [(path, f) for path, tree in trees.items() for f in ast.walk(tree) if isinstance(f, ast.FunctionDef)]
    marks = {f: {ast.unparse(mark) for mark in f.decorator_list} for _, f in functions}
    parts = {(path.stem, f.name) for path, f in functions if marks[f] & {"inlined", "helper"}}
    assert len(parts) > 50
    for path, function in functions:
        if not marks[function] & {"inlined", "helper", "kernel", "allocating"}:
            origins = {}
            for node in ast.walk(trees[path]):
                for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                    origins[alias.asname or alias.name] = (node.module.rpartition(".")[2], alias.name)
            for node in ast.walk(function):
                if isinstance(node, ast.Name):
                    assert origins.get(node.id, (path.stem, node.id)) not in parts, f"{path}, line {node.lineno}"
                elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in origins:
                    assert (origins[ast.unparse(node.value)][1], node.attr) not in parts, f"{path}, line {node.lineno}"


def test_the_environments_never_import_torch(tmp_path):
    code = """
import sys, gymnasium, taran_rl.envs
gymnasium.make("taran_rl/taran-v0", opponent="thrifty").reset()
print("torch" in sys.modules)"""
    assert run_python(code, tmp_path) == "False\n"


@pytest.mark.slow
def test_kernels_run_with_nowhere_to_cache_and_in_forked_and_spawned_workers(tmp_path):
    # File modes do not stop root, so the check that Numba makes of each cache folder is made to fail.
    (tmp_path / "no_cache.py").write_text("""
import numba.core.caching

def refuse(self):
    raise PermissionError("read-only file system")

numba.core.caching._CacheLocator.ensure_cache_path = refuse

def flips():
    from taran_rl.envs import make_batch
    from taran_rl.envs._war_rules import step_rows
    assert step_rows.stats.cache_path is None
    batch = make_batch("war", 1, seed=0)
    batch.step([0]), batch.step([0])
    return batch.observe()[0].tolist()
""")
    code = """
import multiprocessing, no_cache
here = no_cache.flips()
for method in ("fork", "spawn"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        print(pool.apply(no_cache.flips) == here)"""
    assert run_python(code, tmp_path) == "True\nTrue\n"
