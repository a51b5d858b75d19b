"""Atomic writes, and tolerant, bounded reads of the files that users keep."""

import contextlib
import csv
import io
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from taran_rl._common.errors import InputError, shown
from taran_rl._common.text import printable

StrPath = str | os.PathLike[str]
MAX_TOML_BYTES = 2**20
MAX_JSON_BYTES = 2**27
PARTIAL = ".partial"


def user_path(given: StrPath) -> Path:
    """As a shell would read it. `Path` alone would make a folder named "~", and take "" for the working folder."""
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise InputError(f"expected a path, not {shown(given)}")
    return Path(os.path.expanduser(given))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with open(partial, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def write_json(path: Path, document: Any) -> None:
    write_file(path, json.dumps(document, indent=2, allow_nan=False) + "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in (header, *rows))
    write_file(path, text.getvalue())


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark, with any line ends."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    if not text.strip():
        raise InputError(f"{path} is empty")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def stamp(kind: str, version: int) -> dict[str, Any]:
    """The keys with which every stored document begins."""
    return {"format": f"taran-{kind}", "version": version}


def parse_document(text: str | bytes, kind: str, version: int, where: object) -> dict[str, Any]:
    """A JSON object that carries `stamp(kind, v)` for some v up to `version`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is damaged: not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != f"taran-{kind}":
        raise InputError(f'{where} is not a {kind}: it lacks "format": "taran-{kind}"')
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise InputError(f"{where} is damaged: its version must be a whole number from 1, not {shown(found)}")
    if found > version:
        raise InputError(
            f"{where} has format version {shown(found)}, and this release reads up to {version}; "
            "a newer taran-rl may read it"
        )
    return document


def read_document(path: Path, kind: str, version: int) -> dict[str, Any]:
    return parse_document(read_text(path, MAX_JSON_BYTES), kind, version, path)


@contextlib.contextmanager
def reading(where: object) -> Iterator[None]:
    """Report a missing or ill-typed field of a stored document as damage to that document."""
    try:
        yield
    except InputError as error:
        if str(where) in str(error):
            raise
        raise InputError(f"{where}: {error}") from None
    except KeyError as error:
        raise InputError(f"{where} is damaged: it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{where} is damaged: {error}") from None
