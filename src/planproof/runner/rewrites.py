"""Keeps the versions of a plan that an agent has lowered, until a person has approved what came of them."""

from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from planproof.journal.store import Journal
from planproof.model.content import short_digest
from planproof.model.plan import Plan, written_digest
from planproof.model.policy import Overrides
from planproof.model.value import Value
from planproof.plans.lowering import lowerings
from planproof.runner.paths import run_name
from planproof.workspace.files import write_atomically
from planproof.workspace.git.repository import Repository


class _Lowered(Value, frozen=True):
    versions: tuple[Plan, ...]
    configured: Overrides
    seen: frozenset[str | None]
    """The digests that had been approved or put up for approval. Approving one of them settles nothing."""


def remember_lowered(repository: Repository, before: Plan, configured: Overrides) -> None:
    earlier, (approved, pinned) = _unsettled(repository, before.path), _digests(repository, before.path)
    versions = (*(earlier.versions if earlier else ()), before)
    record = _Lowered(versions, configured, frozenset({None, before.digest, *approved, *pinned}))
    write_atomically(_file(repository, before.path), msgspec.json.encode(record))


def with_lowerings(repository: Repository, plan: Plan) -> Plan:
    """Return the plan with a consent for each way in which it still asks for less than those versions."""
    if (record := _unsettled(repository, plan.path)) is None:
        return plan
    found = (remark for version in record.versions for remark in lowerings(version, plan, record.configured))
    return replace(plan, consents=tuple(dict.fromkeys((*plan.consents, *found))))


def forget_rewrites(repository: Repository, plan_path: str) -> None:
    _file(repository, plan_path).unlink(missing_ok=True)


def _unsettled(repository: Repository, plan_path: str) -> _Lowered | None:
    if not (file := _file(repository, plan_path)).exists():
        return None
    record = msgspec.json.decode(file.read_bytes(), type=_Lowered)
    return record if _digests(repository, plan_path)[0] <= record.seen else None


def _digests(repository: Repository, plan_path: str) -> tuple[set[str | None], set[str]]:
    """Those approved and those pinned, in the real run and the dry one, since an approval holds for both."""
    from planproof.runner.run import Record  # loads the engine, which `show` otherwise does without

    with closing(Journal(repository.state_dir)) as journal:
        names = (run_name(repository, journal, plan_path, dry_run=dry_run) for dry_run in (False, True))
        states = [Record(journal, name).state for name in names]
    approved = {s.approved_digest and written_digest(s.approved_digest) for s in states}
    return approved, {written_digest(s.pinned.plan.digest) for s in states if s.pinned}


def _file(repository: Repository, plan_path: str) -> Path:
    name = short_digest(repository.checkout_name, plan_path, length=16)
    return repository.state_dir / "rewrites" / f"{name}.json"
