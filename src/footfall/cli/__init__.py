"""The command line: parse, call, print."""

from footfall.cli.app import main

__all__ = ["main"]
