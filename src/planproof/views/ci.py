"""What `verify` found, for a CI system: GitHub's annotations and job summary, and SARIF."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from planproof.model.display import printable
from planproof.model.judgement import Finding, GateResult
from planproof.views.markdown_text import gate_list
from planproof.views.phrases import safe_line
from planproof.views.terminal import urgent_first

_ANNOTATIONS = {"fail": "error", "flag": "warning", "unchecked": "notice"}
_SARIF_LEVELS = {"fail": "error", "flag": "warning", "unchecked": "note"}
_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def _findings(gates: Sequence[GateResult]) -> Iterator[tuple[GateResult, Finding]]:
    """Yield each finding of the gates that did not pass. A gate with none has its reason as one."""
    for gate in urgent_first(gates):
        if gate.result != "pass":
            yield from ((gate, each) for each in gate.findings or [Finding(gate.detail or gate.result)])


def annotations(gates: Sequence[GateResult]) -> Iterator[str]:
    """Yield a GitHub Actions workflow command for each finding."""
    for gate, finding in _findings(gates):
        values = {"title": f"Planproof {gate.name}", "file": finding.file, "line": finding.line}
        given = ((name, printable(str(value))) for name, value in values.items() if value)
        properties = ",".join(f"{name}={value.translate(_PROPERTY_ESCAPES)}" for name, value in given)
        message = safe_line(finding.text, 1000).translate(_ESCAPES)
        yield f"::{_ANNOTATIONS[gate.result]} {properties}::{message}"


def job_summary(gates: Sequence[GateResult], verdict: str) -> str:
    return "\n".join(["", "### Planproof", "", f"**{verdict}**", "", *gate_list(gates, 50), ""])


def sarif(gates: Sequence[GateResult], first_file: str | None, version: str) -> dict[str, object]:
    """Return a SARIF 2.1.0 log. GitHub refuses a result with no place, so one gets `first_file`."""
    names = list(dict.fromkeys(gate.name for gate in gates))
    rules = [{"id": name, "shortDescription": {"text": f"Planproof's {name} gate"}} for name in names]
    results = [
        {
            "ruleId": gate.name,
            "level": _SARIF_LEVELS[gate.result],
            "message": {"text": _sarif_text(finding.text)},
            "locations": _locations(finding.file or first_file, finding.line),
        }
        for gate, finding in _findings(gates)
    ]
    driver = {"name": "Planproof", "version": version, "rules": rules}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _sarif_text(text: str) -> str:
    """Square brackets make links in a SARIF message, unless they are escaped."""
    return safe_line(text, 1000).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


def _locations(file: str | None, line: int | None) -> list[object]:
    if not file:
        return []
    artifact = {"uri": quote(file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line or 1}}}]
