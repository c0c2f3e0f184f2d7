"""The learning-management systems whose files the kit reads."""

from . import blackboard, brightspace, canvas, gradescope, moodle
from .system import System

# Those whose files have the more telling signs come first.
SYSTEMS = (gradescope.SYSTEM, blackboard.SYSTEM, brightspace.SYSTEM, moodle.SYSTEM, canvas.SYSTEM)
NO_SYSTEM = System("")  # for plain files and plain tables


def system_named(name: str) -> System:
    """Return the system that an attempt or a roster is stored as coming from."""
    for system in SYSTEMS:
        if system.name == name:
            return system
    return NO_SYSTEM
