"""A training run and its folder."""

from taran_rl.train._runs.advice import advising_in_flags
from taran_rl.train._runs.exploiter import exploit_with_ppo
from taran_rl.train._runs.training import TrainResult, judged_score, train

__all__ = ["TrainResult", "advising_in_flags", "exploit_with_ppo", "judged_score", "train"]
