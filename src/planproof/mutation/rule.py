"""Decides from the fates of mutants whether tests are thin. docs/accuracy.md says how it was chosen."""

from collections import Counter
from collections.abc import Sequence

from planproof.model.mutation import MISSED, NOTICED, MutantResult

_FEWEST_MISSED = 4
_PERCENT_MISSED = 30


def is_thin(results: Sequence[MutantResult]) -> bool:
    """Whether the tests miss many mutants, or run too little of a change that is too small for that."""
    fates = Counter(each.fate for each in results)
    missed, unreached = sum(fates[fate] for fate in MISSED), fates["never_ran"]
    total = missed + sum(fates[fate] for fate in NOTICED)
    misses_many = missed >= _FEWEST_MISSED and 100 * missed >= _PERCENT_MISSED * total
    runs_little = unreached == total == 1 or (unreached >= 2 and 2 * unreached >= total)
    return misses_many or runs_little


def is_strong(results: Sequence[MutantResult]) -> bool:
    """Whether the tests notice most mutants and are not thin, whatever becomes of the untried ones."""
    worst = [MutantResult(each.mutant, "never_ran") if each.fate == "not_tried" else each for each in results]
    noticed, missed = (sum(each.fate in fates for each in worst) for fates in (NOTICED, MISSED))
    return noticed > missed and not is_thin(worst)
