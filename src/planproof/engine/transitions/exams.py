"""Sends proven work to the examiner, and settles who is at fault when its tests do not hold up.

A test that runs and fails goes to the implementer, who mends the work or disputes the test. Any other failure
that comes with the tests may be their fault, so the work is judged once more without them. If it then passes,
they go back to the examiner, or are left out.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from planproof.engine.lifecycle import UnitStage
from planproof.engine.progress import ExamProgress
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.model.display import one_line
from planproof.model.exam import ExamRun, ExamTest
from planproof.model.judgement import EXAMINER_GATE, having, summarised
from planproof.model.steps import Feedback, Turn, TurnEnded

MOST_CALLS = 3
"""How often the examiner is called for tests that can be used."""
_NOT_TAKEN = "None of your files was taken, as they are no test files, or hold no test of your own: {}."
_HOSTED = "The examiner was the agent that hosts the run, which may remember the implementation."


def begin_if_due(state: State, unit: Unit) -> bool:
    """Hand proven work to the examiner, unless it has been. Returns whether it was."""
    progress, exam = unit.progress, unit.progress.exam
    has_implementer = unit.kind.is_examined and not unit.task.run
    is_wanted = unit.task.examine and has_implementer and not exam.is_written
    is_ready = progress.stage is UnitStage.PROVEN and progress.work.change and not progress.proof.overridden
    # Before there are any tests, the gate speaks only to say that there is nothing to examine.
    if not (is_wanted and is_ready) or any(gate.name == EXAMINER_GATE for gate in progress.gates):
        return False
    progress.begin_exam()
    state.invalidate_steps(unit)
    return True


def examined(unit: Unit, step: Turn, outcome: TurnEnded, *, counts: bool) -> None:
    """Take what the examiner wrote. Unless the call `counts`, it is simply made again."""
    exam, reply = unit.progress.exam, outcome.reply
    exam.draft, exam.conversation = outcome.exam, reply.conversation if counts else exam.conversation
    if not counts:
        return
    exam.calls += 1
    if step.agent is None:
        unit.note(_HOSTED)
    trouble = reply.error if reply.end != "finished" else None
    if outcome.exam is None and outcome.not_taken:
        trouble = trouble or _NOT_TAKEN.format(", ".join(outcome.not_taken))
    if trouble and outcome.stopped is None and exam.calls < MOST_CALLS:
        exam.feedback = Feedback("turn", trouble)
        return
    if outcome.exam is None:
        reason = outcome.stopped or reply.error
        exam.why_none = f"the examiner wrote no test{f': {one_line(reason)}' if reason else ''}"
    unit.progress.end_exam(outcome.exam)


def note_run(exam: ExamProgress, run: ExamRun | None) -> None:
    """Remember which of the tests ran on the candidate, and which failed."""
    exam.latest = run or ExamRun()
    if exam.tests and run:
        ran, caught = _union(exam.tests.ran, run.ran), _union(exam.tests.caught, run.failing)
        exam.tests = replace(exam.tests, ran=ran, caught=caught)


def settle(state: State, unit: Unit) -> bool:
    """Act on a verdict that concerns the examiner's tests. Returns whether that has dealt with it."""
    progress, exam = unit.progress, unit.progress.exam
    refusal, is_rejected = progress.proof.refusal, progress.rejected_on in state.tips
    if exam.tests is None or (refusal and refusal.conflict):
        return False
    if progress.stage is UnitStage.PROVEN and exam.suspected:
        _blame_examiner(unit)
    elif progress.stage is UnitStage.PROVEN:
        exam.has_passed = True
        return False
    elif not is_rejected or progress.proof.overridden:
        return False
    elif exam.latest.failing and not refusal:
        if not exam.disputed.issuperset(exam.latest.failing):
            return False
        _leave_out_disputed(unit)
    elif exam.suspected or exam.has_passed:
        exam.suspected = ()
        return False
    else:
        exam.suspected = (refusal.gate,) if refusal else having("fail", progress.gates)
        exam.unusable = () if refusal else exam.latest.unusable
        progress.drop_candidate()
    state.invalidate_steps(unit)
    return True


def _leave_out_disputed(unit: Unit) -> None:
    progress, exam = unit.progress, unit.progress.exam
    assert exam.tests
    output = next((gate.output for gate in having("fail", progress.gates) if gate.name == EXAMINER_GATE), "")
    exam.tests = replace(
        exam.tests, disputed=_union(exam.tests.disputed, exam.latest.failing), failure=output
    )
    exam.has_passed = False
    progress.drop_candidate()


def _blame_examiner(unit: Unit) -> None:
    """The work passes without the tests: send them back or, after the last call, do without the bad ones."""
    progress, exam = unit.progress, unit.progress.exam
    tests, failed, exam.suspected = exam.tests, exam.suspected, ()
    assert tests
    if exam.calls < MOST_CALLS and not tests.disputed:
        exam.feedback = Feedback(
            "gates", "Your tests were tried on the real code, and cannot be used yet.", failed
        )
        progress.begin_exam()
        return
    everything = [ExamTest(file) for file in tests.files]
    unusable = [test for test in exam.unusable if not tests.leaves_out(test)] or everything
    exam.tests = tests = replace(tests, withheld=_union(tests.withheld, unusable))
    reason = one_line(summarised(failed).removeprefix(f"{EXAMINER_GATE}: "), 300)
    if all(map(tests.leaves_out, everything)) and not tests.disputed:
        exam.tests, exam.why_none = None, f"the examiner's tests could not be used: {reason}"
    else:
        unit.note(f"some of the examiner's tests could not be used, and are left out: {reason}")
        progress.drop_candidate()


def deserves_an_answer(exam: ExamProgress) -> bool:
    """Whether a test fails that the implementer has had no turn to mend or dispute. Notes that it now has."""
    unseen = set(exam.latest.failing) - exam.shown
    exam.shown |= unseen
    return bool(unseen)


def contested(unit: Unit, reason: str | None) -> tuple[ExamTest, ...]:
    """The examiner's tests that a `TESTS WRONG` is about. Empty if it is about the implementer's own."""
    exam, own = unit.progress.exam, unit.progress.tests_first
    if reason is None or exam.tests is None:
        return ()
    tests = (*exam.latest.failing, *exam.tests.disputed)
    theirs = _first_mention(reason, (word for test in tests for word in (test.file, test.name)))
    words = (word for id in own.red for word in id.partition("[")[0].split("::"))
    return () if own.frozen and _first_mention(reason, words) < theirs else tests


def dispute(exam: ExamProgress, tests: tuple[ExamTest, ...], reason: str) -> None:
    """Note the dispute. It takes effect for those of the tests that still fail on the work as it is now."""
    assert exam.tests
    exam.disputed.update(tests)
    exam.tests = replace(exam.tests, dispute=one_line(reason, 400))


def _first_mention(text: str, words: Iterable[str]) -> int:
    found = (re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) for word in words if word)
    return min((match.start() for match in found if match), default=len(text))


def _union(known: tuple[ExamTest, ...], more: Iterable[ExamTest]) -> tuple[ExamTest, ...]:
    return tuple(dict.fromkeys((*known, *more)))
