"""The `types` gate: the project's type checker notices an error put in each file that it must cover."""

import re
import shlex
from posixpath import relpath

from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, label, within
from planproof.gates.shared.wording import exit_summary, most_severe, proof_of
from planproof.languages.language import TypeProbe
from planproof.languages.table import LANGUAGES
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import GateResult, Proof

NAME = "types"
_COMPLAINT = re.compile(r"\.[a-z]+:\d+")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    wanted = subject.task.types_cover
    read = zip(wanted, evidence.read(wanted), strict=True)
    contents = {path: data for path, data in read if data is not None}
    if not contents:
        return Proof()
    results = (
        _project_result(project, {path: contents[path] for path in paths}, probe, checkers, evidence)
        for language in LANGUAGES
        if (probe := language.type_probe) and (checkers := "|".join(language.commands.type_checkers))
        for project in evidence.projects
        if (paths := within(project, (path for path in contents if path.endswith(language.suffixes))))
    )
    return proof_of(most_severe(results) or GateResult(NAME, "unchecked", "no project holds these files"))


def _project_result(
    project: Project, files: dict[str, bytes], probe: TypeProbe, checkers: str, evidence: Evidence
) -> GateResult:
    missed = _missed(project, project.checks, files, probe, evidence)
    if not missed:
        return GateResult(NAME, "pass", f"the type checker covers {listed(files)}")
    checker = next((each for each in project.checks if re.search(rf"\b(?:{checkers})\b", each)), None)
    if checker is None:
        detail = f"none of the project's checks reads the types in {listed(missed)}"
        return GateResult(NAME, "unchecked", detail)
    # The checks are pinned, so it falls to us to point the checker at these files.
    wider = f"{checker} {shlex.join(relpath(path, project.dir) for path in missed)}"
    name = f"`{label(project, wider)}`"
    if still := _missed(project, (wider,), {path: files[path] for path in missed}, probe, evidence):
        return GateResult(NAME, "fail", f"the type checker does not cover {listed(still)}, even as {name}")
    (done,) = evidence.commands(project, [wider], CANDIDATE)
    if done.ok:
        return GateResult(NAME, "pass", f"{name} passes")
    (before,) = evidence.commands(project, [wider], BASE)
    if len(_COMPLAINT.findall(done.output)) <= len(_COMPLAINT.findall(before.output)) and not before.ok:
        return GateResult(NAME, "unchecked", f"{name} {exit_summary(done)}, as it did at the base")
    return GateResult(NAME, "fail", f"{name} {exit_summary(done)}", output=done.output)


def _missed(
    project: Project, commands: tuple[str, ...], files: dict[str, bytes], probe: TypeProbe, evidence: Evidence
) -> list[str]:
    """Return the files in which none of the commands notices the probe."""
    planted = {path: content + probe.code for path, content in files.items()}
    outcomes = evidence.commands(project, commands, Trial(overlay=planted))
    output = "\n".join(o.output for o in outcomes if not o.ok and re.search(probe.complaint, o.output))
    return [path for path in files if not _mentions(output, project, path, planted[path].count(b"\n"))]


def _mentions(output: str, project: Project, path: str, line: int) -> bool:
    """Whether the output names this very file and line, from the project's folder or from the root."""
    paths = "|".join(map(re.escape, (path, relpath(path, project.dir))))
    return re.search(rf"(?<![\w./-])(?:\./)?(?:{paths}):{line}\b", output) is not None
