"""Resumes a run in the background, for a person who decides away from the terminal."""

import subprocess
import sys
import threading

from msgspec.structs import replace

from planproof.model.errors import PlanproofError
from planproof.runner.run import Run

_ORDINARY_EXITS = (None, 0, 1, 3)
_LINES_OF_AN_ERROR = 8


class BackgroundRunner:
    """Starts `planproof run --wait` with the run's own flags. What it starts outlives this process."""

    def __init__(self, run: Run) -> None:
        self._run, self._log = run, run.paths.folder / "background.log"
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def live(self) -> bool:
        """Whether any runner is live, or ours is about to be."""
        return (self._child is not None and self._child.poll() is None) or self._run.live

    @property
    def is_wanted(self) -> bool:
        """Whether a decision should resume the run: it was told to wait for decisions, and never to stop."""
        return self._run.rules.options.wait and not self._run.stopped

    def start(self) -> None:
        rules = self._run.rules
        if rules.hosted:
            raise PlanproofError("This run is hosted by an agent.", "Have that agent call `planproof next`.")
        flags = replace(rules.options, wait=True).as_flags()
        # -P keeps the project's own modules from taking the place of ours.
        command = [sys.executable, "-P", "-m", "planproof", "run", *flags, "--", rules.plan.path]
        with self._lock:
            if not self.live:
                with self._log.open("wb") as log:
                    self._child = subprocess.Popen(
                        command,
                        cwd=self._run.repository.root,
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        start_new_session=True,
                    )

    def error(self) -> str:
        """The end of what our runner printed, if it could not work and no other has taken over."""
        with self._lock:
            if self._child is None or self._child.poll() in _ORDINARY_EXITS:
                return ""
            if self._run.live:
                self._child = None
                return ""
            return "\n".join(self._log.read_text(errors="replace").splitlines()[-_LINES_OF_AN_ERROR:])
