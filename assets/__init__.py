"""The files that ship with Shadowpose."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).with_name("repertoire.npz")
SHIPPED_RECIPE = Path(__file__).with_name("repertoire.toml")
