"""The `taran` command. Each subcommand imports its work only when it runs, so that help is instant."""

from taran_rl.cli._main import main

__all__ = ["main"]
