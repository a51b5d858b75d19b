"""Between observations of Taran and other forms: games that fit one, its cards as planes, and typed positions."""

from taran_rl.envs._simulating.planes import card_planes, planes_of, planes_shape
from taran_rl.envs._simulating.positions import observe_typed
from taran_rl.envs._simulating.sampling import sample_states

__all__ = ["card_planes", "observe_typed", "planes_of", "planes_shape", "sample_states"]
