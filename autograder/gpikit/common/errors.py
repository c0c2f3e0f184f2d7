"""The three ways to fail, which differ in who must act."""


class KitError(Exception):
    """The staff must change something. The command ends with this message."""


class UnreadableError(Exception):
    """One submission cannot be read. It gets no score, and the rest are graded."""


class GraderError(Exception):
    """The grader could not do its job for one submission. That is never a student's zero."""
