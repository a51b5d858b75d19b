"""Arrays on disk, as safetensors. Reading one runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from taran_rl._common.errors import InputError
from taran_rl._common.files import write_file

MAX_BYTES = 2**32


def write_tensors(path: Path, arrays: Mapping[str, np.ndarray], header: Any = None) -> None:
    """Write arrays, and a JSON `header` in the same file, so that one rename saves both."""
    metadata = None if header is None else {"header": json.dumps(header)}
    contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    write_file(path, safetensors.numpy.save(contiguous, metadata))


def read_tensors(path: Path) -> tuple[dict[str, np.ndarray], str]:
    """The arrays, and the JSON text of the header ("" if there is none)."""
    if not path.is_file():
        raise InputError(f"{path} is missing")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GB")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, (file.metadata() or {}).get("header", "")
    except (safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is truncated or damaged: {error}") from None
