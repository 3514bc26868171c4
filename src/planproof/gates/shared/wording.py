"""Builds gate results and their wording."""

from collections.abc import Iterable, Sequence

from planproof.model.display import counted, listed, one_line, printable, trimmed
from planproof.model.judgement import Finding, GateResult, Proof, Result
from planproof.model.suite_run import CaseResult, Completed

_QUOTED_LINES = 18
_ENDING = 400
"""Failures whose messages end in this many equal characters have one cause."""
_SEVERITY = ("pass", "unchecked", "flag", "fail")


def exit_summary(done: Completed) -> str:
    if done.timed_out:
        return "ran out of time"
    return "was not found (exit 127)" if done.exit_code == 127 else f"exited with {done.exit_code}"


def messages(cases: Sequence[CaseResult]) -> str:
    """Return the first few messages, each once, and name the failures whose messages are left out."""
    alike: dict[str, list[CaseResult]] = {}
    for case in (case for case in cases if case.message):
        alike.setdefault(case.message[-_ENDING:], []).append(case)
    groups = list(alike.values())
    shown = [
        f"{first.id}\n{trimmed(first.message, 1300)}"
        + (f"\n[These end in the same way: {listed(case.id for case in others)}.]" if others else "")
        for first, *others in groups[:4]
    ]
    rest = [case.id for group in groups[4:] for case in group]
    return "\n\n".join([*shown, *([f"[Left out: the messages of {listed(rest)}.]"] if rest else [])])


def quoted(output: str) -> str:
    """Return a colon and a failure's output, to end a sentence with. A long one loses its stack frames."""
    lines = [line.rstrip() for line in printable(output).splitlines() if line.strip()]
    if len(lines) > _QUOTED_LINES:  # tools indent frames and source code, and not the error itself
        lines = [line for line in lines if not line.startswith(("  ", "\t"))] or lines
    if (more := len(lines) - _QUOTED_LINES) > 0:
        start = _QUOTED_LINES // 3
        lines[start : start + more] = [f"[… {counted(more, 'line')} left out …]"]
    return ":" + "".join(f"\n    {one_line(line)}" for line in lines) if lines else ""


def proof_of(result: GateResult | None) -> Proof:
    return Proof((result,) if result else ())


def about(case: CaseResult, text: str, line: int | None = None) -> Finding:
    return Finding(f"{case.name or case.id} {text}", case.file, line)


def found(name: str, result: Result, findings: Iterable[Finding], output: str = "") -> GateResult:
    """Return a result whose detail is the first of its findings, each of which is kept once."""
    first, *rest = dict.fromkeys(findings)
    more = f" (and {len(rest)} more)" if rest else ""
    return GateResult(name, result, f"{first}{more}", (first, *rest), output)


def most_severe(results: Iterable[GateResult | None]) -> GateResult | None:
    """Merge a gate's results, such as one for each project, into one with the worst outcome."""
    given = [result for result in results if result]
    if not given:
        return None
    result = max((gate.result for gate in given), key=_SEVERITY.index)
    shown = [gate for gate in given if gate.result == result or result == "unchecked"]
    return GateResult(
        given[0].name,
        result,
        "; ".join(dict.fromkeys(gate.detail for gate in shown)),
        tuple(finding for gate in shown for finding in gate.findings),
        "\n\n".join(gate.output for gate in shown if gate.output),
    )
