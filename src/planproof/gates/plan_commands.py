"""The `verify` and `criteria` gates: the plan's own commands give the results that it expects."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from planproof.gates.examiner.coverage import proven_criteria
from planproof.gates.inputs import CANDIDATE, Evidence, Subject, Trial
from planproof.gates.shared.wording import exit_summary, found, proof_of
from planproof.markdown.document import plain
from planproof.model.config import Project, root_project
from planproof.model.judgement import CRITERIA_GATE, VERIFY_GATE, Finding, GateResult, Proof, ProvenCriterion
from planproof.model.plan import Check
from planproof.model.suite_run import Completed
from planproof.text.shell import Statement, simple_commands, statements

_NO_VERDICT = (126, 127, 137, 143)
"""The exit codes of a command that could not start or was killed, which is no expected failure."""
_ALWAYS_SUCCEEDS = re.compile(r"(?:/usr)?(?:/bin/)?(?:echo|printf|true|:)(?: .*)?|exit 0", re.DOTALL)
_ONLY_SHOWS = re.compile(r"(?:head|tail|tee|cat|wc|sort)(?: .*)?", re.DOTALL)
"""At the end of a pipe, it stands in for the exit status of all before it."""


def verify(subject: Subject, evidence: Evidence) -> Proof:
    checks = subject.task.verify
    gates = run_checks(VERIFY_GATE, checks, evidence)
    passed = {
        (check.command, check.expect)
        for check, gate in zip(checks, gates, strict=True)
        if gate.result == "pass"
    }
    proven = (
        ProvenCriterion(criterion, tuple(check.command for check in criterion.checks))
        for criterion in subject.task.listed_criteria
        if criterion.checks and all((check.command, check.expect) in passed for check in criterion.checks)
    )
    return Proof(tuple(gates), criteria=tuple(proven))


def criteria(subject: Subject, evidence: Evidence) -> Proof:
    proven = {each.criterion.text for each in proven_criteria(subject, evidence)}
    left = (remark for remark in subject.task.criteria if plain(remark.text) not in proven)
    remarks = [Finding(f"not machine-checked: {remark.text}") for remark in left]
    return proof_of(found(CRITERIA_GATE, "unchecked", remarks) if remarks else None)


def run_checks(name: str, checks: Sequence[Check], evidence: Evidence) -> list[GateResult]:
    """Run the commands at the repository's root, twice if one fails, and return a result for each."""
    root = root_project(evidence.projects)
    known = {check: done for check in checks if (done := _known_outcome(check, root, evidence))}
    rest = [check for check in checks if check not in known]
    # Most runners exit with 0 when every test is skipped, or a filter matches none.
    counted = tuple(check.command for check in rest if _wants_only_success(check))
    ran = iter(evidence.commands(root, [check.command for check in rest], CANDIDATE, counted))
    outcomes = tuple(known.get(check) or next(ran) for check in checks)
    first = [_result(name, check, done) for check, done in zip(checks, outcomes, strict=True)]
    if all(gate.result != "fail" for gate in first) or any(done.timed_out for done in outcomes):
        return first
    outcomes = evidence.commands(root, [check.command for check in checks], Trial(again=True, alone=True))
    second = [_result(name, check, done) for check, done in zip(checks, outcomes, strict=True)]
    # A command may need what an earlier one leaves behind, and is then not flaky.
    flaky = "" if known else ", but only on a second run: it is flaky"
    return [
        GateResult(name, "pass", again.detail + flaky)
        if (gate.result, again.result) == ("fail", "pass")
        else gate
        for gate, again in zip(first, second, strict=True)
    ]


def _wants_only_success(check: Check) -> bool:
    return check.expect == "success" and not check.output


def _known_outcome(check: Check, root: Project, evidence: Evidence) -> Completed | None:
    """Return the outcome of the project's suite or check with the same command, if that settles it."""
    if _wants_only_success(check) and check.command == root.test:
        run = evidence.suite(root, CANDIDATE)
        done = replace(run.completed, passed_no_test=run.passed_no_test)
    elif _wants_only_success(check) and check.command in root.checks:
        done = evidence.commands(root, root.checks, CANDIDATE)[root.checks.index(check.command)]
    else:
        return None
    return done if done.ok or done.timed_out else None


def _result(name: str, check: Check, done: Completed) -> GateResult:
    if mismatch := _mismatch(check, done):
        return GateResult(name, "fail", f"`{check.command}` {mismatch}", output=done.output)
    if check.expect == "success" and _cannot_fail(check):
        return GateResult(name, "unchecked", f"`{check.command}` cannot fail, so it proves nothing")
    if done.passed_no_test:
        return GateResult(name, "unchecked", f"`{check.command}` exits with 0, but no test ran and passed")
    met = {"success": "passes", "failure": "fails, as it should", "nothing": "finds nothing, as it should"}
    return GateResult(name, "pass", f"`{check.command}` {met[check.expect]}")


def _mismatch(check: Check, done: Completed) -> str | None:
    if done.timed_out or done.exit_code < 0 or done.exit_code in _NO_VERDICT:
        return exit_summary(done)
    if check.expect == "failure" and done.ok:
        return "succeeded, but should fail"
    if check.expect == "nothing" and done.exit_code in (0, 1) and done.output.strip():
        return "printed something, but should find nothing"
    if check.expect != "failure" and done.exit_code not in ((0, 1) if check.expect == "nothing" else (0,)):
        return exit_summary(done)
    if check.output and " ".join(check.output.split()) not in " ".join(done.output.split()):
        return f"did not print {check.output!r}"
    return None


def _cannot_fail(check: Check) -> bool:
    commands = simple_commands(check.command)
    if "\n" in check.command.strip() or any(words[0] in ("set", "trap") for words in commands):
        return False
    if check.output:  # then what it prints decides
        return all(map(_is_harmless, statements(check.command))) and not re.search(r"[$`*]", check.command)
    if any(words[0] == "exit" and words != ("exit", "0") for words in commands):
        return False
    return _always_succeeds(check.command)


def _always_succeeds(script: str) -> bool:
    succeeds = before_pipe = True
    joint = ";"
    for statement in statements(script):
        piped = statement.operator == "|"
        if not piped:  # a pipe's status is its last command's
            joint, before_pipe = statement.operator, succeeds
        certain = _is_harmless(statement) or (piped and bool(_ONLY_SHOWS.fullmatch(statement.text)))
        succeeds = {"&&": before_pipe and certain, "||": before_pipe or certain}.get(joint, certain)
    return succeeds


def _is_harmless(statement: Statement) -> bool:
    if group := re.fullmatch(r"[({]([^(){}]*)[)}]", statement.text):
        return _always_succeeds(group[1])
    return bool(_ALWAYS_SUCCEEDS.fullmatch(" ".join(statement.words)))
