"""The `rules` gate: the change edits neither Planproof's settings nor the plan."""

from posixpath import normpath

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Evidence, Subject
from planproof.gates.shared.wording import found, proof_of
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.text.encoding import decode

NAME = "rules"


def judge(subject: Subject, evidence: Evidence) -> Proof:
    # A folder or a glob that happens to take one of these in is no permission.
    named = {normpath(entry) for entry in subject.task.files or ()} | {subject.policy.lessons}
    edits = [
        Finding(f"{what}, which this task may not edit", file.path)
        for file in subject.files
        if file.path not in named and (what := _why_protected(file, subject))
    ]
    if edits and subject.plan is None:  # no task could have allowed the edit, so a person judges it
        detail = "the change edits Planproof's settings, by which it is judged"
        return proof_of(GateResult(NAME, "flag", detail))
    return proof_of(found(NAME, "fail", edits) if edits else None)


def _why_protected(file: ChangedFile, subject: Subject) -> str | None:
    edits_section = file.path == "pyproject.toml" and _settings(file.old) != _settings(file.new)
    if file.path == "planproof.toml" or edits_section:
        return "holds Planproof's settings"
    if (plan := subject.plan) is None:
        return None
    # Some formats list no files, and a task of theirs asks for an edit to a document in its prose.
    asked = any(f"/{file.path}".endswith(f"/{normpath(hint)}") for hint in subject.task.hints)
    if file.path in (plan.path, *plan.status_files) or (file.path in plan.documents and not asked):
        return "is part of the plan"
    return None


def _settings(pyproject: bytes | None) -> object:
    import tomllib

    try:
        return tomllib.loads(decode(pyproject or b"")).get("tool", {}).get("planproof")
    except (ValueError, AttributeError):
        return None
