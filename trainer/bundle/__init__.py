"""The frozen bundle: all that a study shows, and its fitted arms. `trainer.bundle.build` makes one."""

from trainer.bundle.bundle import Bundle, StandIns
from trainer.bundle.load import load_bundle
from trainer.bundle.manifest import Manifest

__all__ = ["Bundle", "Manifest", "StandIns", "load_bundle"]
