"""Under `otter run`: the judge grades, and Otter's kernel is given an empty notebook."""

import shutil
from pathlib import Path
from typing import Any

from otter.plugins import AbstractOtterPlugin
from otter.run.run_autograder.utils import OtterRuntimeError

EMPTY_NOTEBOOK = '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}'


def _move_submission(here: Path, upload: Path) -> None:
    """Empty Otter's working folder, and put what the student handed in into a new one."""
    upload.mkdir()
    (here / "__init__.py").unlink(missing_ok=True)  # Otter's own
    for path in here.iterdir():
        if path.name != "gpikit_bundle":
            path.rename(upload / path.name)
        elif path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


class Plugin(AbstractOtterPlugin):  # type: ignore[misc]
    """Puts the judge's results in the place of Otter's own."""

    def before_grading(self, config: Any) -> None:
        """Grade the submission, and leave an empty one for Otter to run."""
        # Otter would import from this folder, and unpickle a log in it, outside any confinement.
        here = Path.cwd()
        upload = here.parent / "upload"
        _move_submission(here, upload)
        (here / "tests").mkdir()
        blank = Path(self.submission_path)
        blank.write_text(EMPTY_NOTEBOOK if blank.suffix == ".ipynb" else "")

        # Only now is it safe to import more.
        from ..common.errors import KitError
        from .gradescope import bundled_homework, grade_upload
        from .otter_results import otter_results

        try:
            homework = bundled_homework(here.parent / "source")
            verdict = grade_upload(homework, upload, [blank.stem])
        except KitError as error:
            raise OtterRuntimeError(str(error)) from None
        self.graded = otter_results(homework, verdict)
        self.flags = verdict.flags
        if not verdict.scored:
            raise OtterRuntimeError(self.graded.summary())

    def after_grading(self, results: Any) -> None:
        """Overwrite Otter's results with the judge's."""
        vars(results).update(vars(self.graded))

    def generate_report(self) -> str:
        """Return the flags, for Otter to print."""
        return "\n".join(f"For the staff: {flag}" for flag in self.flags)
