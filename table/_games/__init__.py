"""The games at the table, apart from HTTP: playing, saving, drawing and reviewing them."""

from taran_rl.table._games.frames import FAMILIES
from taran_rl.table._games.host import Host, Stale

__all__ = ["FAMILIES", "Host", "Stale"]
