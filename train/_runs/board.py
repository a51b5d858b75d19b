"""The TensorBoard log of a run."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter


def open_board(folder: Path, steps_done: int) -> "SummaryWriter":
    """A writer that goes on after `steps_done`. What a killed run logged beyond those is dropped."""
    from torch.utils.tensorboard import SummaryWriter

    # TensorBoard reads files in the order of their names, which hold the second, then the host and the
    # process. Read too early, the new file would be purged by the old one.
    while any(folder.glob(f"events.out.tfevents.{int(time.time()):010d}.*")):
        time.sleep(0.05)
    return SummaryWriter(str(folder), purge_step=steps_done + 1)
