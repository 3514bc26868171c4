"""How a run tells its caller what is going on."""

from planproof.model.result import RunResult


class Observer:
    """Hears of a run's progress. Does nothing itself: a view overrides what it shows."""

    def changed(self, result: RunResult) -> None:
        """Called after each event. A task that has not changed is the very same object as the last time."""

    def activity(self, task: str | None, text: str) -> None:
        """What is being done for a task, or for the run, right now. Called from any thread."""
