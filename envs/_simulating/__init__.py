"""What is made from an observation of Taran: games that fit it, and its cards as planes."""

from taran_rl.envs._simulating.planes import card_planes, planes_of, planes_shape
from taran_rl.envs._simulating.sampling import sample_states

__all__ = ["card_planes", "planes_of", "planes_shape", "sample_states"]
