"""How each kind of task goes through the lifecycle. A workflow's own kind of task is one row here."""

from dataclasses import dataclass

from planproof.model.judgement import Lens
from planproof.model.plan import TaskKind
from planproof.model.result import Phase, QuestionKind


@dataclass(frozen=True)
class KindRules:
    has_turn: bool = True
    joins_others: bool = False
    """Whether it may land in one commit with its neighbours."""
    only_phase: Phase | None = None
    """The phase of its turns, if it is no implementation. It then gets no extra turns."""
    before_baseline: bool = False
    tests_whole_run: bool = False
    """Whether it starts with tests that need not fail, and is reviewed together with all that landed."""
    lenses: tuple[Lens, ...] | None = None
    """Its reviewers, where the review mode does not choose them."""
    checkpoint: tuple[QuestionKind, str] | None = None
    """What a person is always asked once it is proven."""


KINDS: dict[TaskKind, KindRules] = {
    "change": KindRules(joins_others=True),
    "red": KindRules(joins_others=True),
    "check": KindRules(has_turn=False, joins_others=True),
    "manual": KindRules(has_turn=False),
    "setup": KindRules(
        only_phase="setup", before_baseline=True, lenses=(), checkpoint=("setup", "the set-up is done.")
    ),
    "acceptance": KindRules(tests_whole_run=True, lenses=("composition",)),
}
