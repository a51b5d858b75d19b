"""Running agents elsewhere: on local processes, or on a Dask cluster with no shared disk."""

from taran_rl.agents._remote.cluster import open_cluster
from taran_rl.agents._remote.shipping import module_of, read_files

__all__ = ["module_of", "open_cluster", "read_files"]
