"""Turns a pull request's unresolved review threads and failed checks into follow-up tasks."""

from collections import defaultdict
from typing import NamedTuple

from planproof.forges.forge import Forge
from planproof.model.errors import PlanproofError
from planproof.model.forge import FailedCheck
from planproof.model.plan import Task
from planproof.plans.feedback import check_id, check_task, thread_task
from planproof.runner.session import Session
from planproof.steps.commit.trailers import read_history


class Feedback(NamedTuple):
    url: str
    added: list[Task]
    taken_before: int


def take_feedback(session: Session, forge: Forge) -> Feedback:
    """Read all of the feedback, and only then add what is new to the run, in one write."""
    state, plan = session.state, session.state.rules.plan
    if state.unfinished_sync:
        mend = "Finish it with `planproof sync`, or give it up with `planproof run`."
        raise PlanproofError("A sync of this run is unfinished.", mend)
    pull = next((each for each in forge.pull_requests(state.rules.branch) if each.state == "open"), None)
    if pull is None:
        raise PlanproofError(
            f"{state.rules.branch} has no open pull request.", "Open one with `planproof pr`."
        )
    # The commits know what was taken even if the journal has been lost.
    landed = read_history(session.repository, plan.path, state.tip).trailers
    taken = {*state.by_task, *(trailer.id for trailer in landed)}
    threads = [thread_task(thread, pull.author) for thread in forge.unresolved_threads(pull)]
    checks: defaultdict[str, list[FailedCheck]] = defaultdict(list)  # two workflows may use one name
    for check in forge.failed_checks(pull):
        checks[check_id(check.name, pull.head)].append(check)
    added = [task for task in threads if task.id not in taken]
    for id, alike in checks.items():
        if id not in taken:
            said = "\n\n".join(f"{check.summary.strip()}\n{forge.log(check)}".strip() for check in alike)
            added.append(check_task(alike[0].name, pull.head, said))
    if added:
        # A newer version of the same feedback takes the place of a task that has not been started.
        renewed = {task.feedback for task in added}
        kept = [t for t in plan.feedback if t.feedback not in renewed or state.by_task[t.id].touched]
        session.set_feedback([*kept, *added])
    return Feedback(pull.url, added, len(threads) + len(checks) - len(added))
