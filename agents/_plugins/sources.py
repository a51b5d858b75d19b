"""The files that make up a plug-in: its own, and those of the user's that it imports."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from taran_rl.agents._plugins.importing import PluginName, plugin_module
from taran_rl.agents._plugins.isolation import is_users_file


def plugin_files(plugin: PluginName) -> tuple[Path, list[Path]]:
    """The folder that its imports start from, and the files, the plug-in's own first. A library has no others.

    Imports are read from the text, so the answer is the same whatever has run so far.
    """
    source = plugin.source
    main = Path(getattr(plugin_module(plugin), "__file__", None) or "<built in>")
    if plugin.file:
        root = main.parent
        files = [main]
    elif is_users_file(str(main)):
        root = main.parents[source.count(".") + (main.stem == "__init__")]
        files = list(dict.fromkeys([main, *_files_of(root, source.split("."))]))
    else:
        return main.parent, [main] if main.is_file() else []
    for file in files:  # which grows
        files += [found for found in dict.fromkeys(_imported_by(file, root)) if found not in files]
    return root, files


def _imported_by(file: Path, root: Path) -> Iterator[Path]:
    with contextlib.suppress(SyntaxError, ValueError):  # a broken module that is never imported does no harm
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level, module = getattr(node, "level", 0), getattr(node, "module", None)
                package = file.relative_to(root).parts[:-level] if level else ()
                for alias in node.names:
                    yield from _files_of(root, [*package, *f"{module or ''}.{alias.name}".strip(".").split(".")])


def _files_of(root: Path, parts: list[str]) -> Iterator[Path]:
    """Those that importing a dotted name would run."""
    for count in range(1, len(parts) + 1):
        path = root.joinpath(*parts[:count])
        yield from filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py")))
