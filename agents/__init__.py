"""Agents. An agent is a callable: (observations [N, D], masks [N, A]) -> probabilities [N, A]."""

from taran_rl.agents._loading import load
from taran_rl.envs._policy import Policy

__all__ = ["Policy", "load"]
