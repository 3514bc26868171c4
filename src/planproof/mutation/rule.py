"""Decides from the fates of mutants whether tests are thin. docs/accuracy.md says how it was chosen."""

from collections.abc import Sequence

from planproof.model.mutation import MISSED, NOTICED, MutantResult

_FEWEST_MISSED = 4
_SHARE_MISSED = 0.25


def is_thin(results: Sequence[MutantResult]) -> bool:
    fates = [each.fate for each in results if each.fate in (*NOTICED, *MISSED)]
    missed = sum(fate in MISSED for fate in fates)
    nothing_ran = set(fates) == {"never_ran"}
    return nothing_ran or (missed >= _FEWEST_MISSED and missed > _SHARE_MISSED * len(fates))


def is_strong(results: Sequence[MutantResult]) -> bool:
    """Whether the tests are not thin, whatever becomes of the mutants that have not been tried."""
    worst = [MutantResult(each.mutant, "never_ran") if each.fate == "not_tried" else each for each in results]
    return any(each.fate in NOTICED for each in results) and not is_thin(worst)
