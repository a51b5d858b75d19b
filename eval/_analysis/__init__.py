"""What each play is worth, and advice on a typed position."""

from taran_rl.eval._analysis.advice import Advice, advise

__all__ = ["Advice", "advise"]
