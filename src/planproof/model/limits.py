"""The limits on what Planproof takes in. docs/limits.md lists them all."""

from typing import NamedTuple

from planproof.model.errors import PlanproofError


class Limit(NamedTuple):
    most: int
    unit: str

    def __str__(self) -> str:
        if self.unit == "bytes" and self.most % 1_000_000 == 0:
            return f"{self.most // 1_000_000} MB"
        return f"{self.most:,} {self.unit}"

    def check(self, size: int, what: str, mend: str) -> None:
        """Refuse an input that is past the limit. `what` names it, and starts a sentence."""
        if size > self.most:
            raise self.refusal(what, mend)

    def refusal(self, what: str, mend: str) -> PlanproofError:
        return PlanproofError(f"{what} is over the limit of {self}.", mend)


CONFIG_SIZE = Limit(1_000_000, "bytes")
CONFIG_NESTING = Limit(40, "levels of nesting")

FILE_SIZE = Limit(20_000_000, "bytes")
CHANGE_SIZE = Limit(60_000_000, "bytes")
"""All changed files together, before and after."""
PARSED_SIZE = Limit(2_000_000, "bytes")
PARSED_NODES = Limit(500_000, "syntax nodes")
BUNDLE_SIZE = Limit(50_000, "bytes")
"""A larger file is not parsed if it is vendored or minified."""

MESSAGE = Limit(100_000, "characters")
"""What a person says with `revise` or `accept`."""
GOAL = Limit(200_000, "characters")
"""What `plan` is asked for."""
SUBMITTED_REPORT = Limit(200_000, "characters")
KEPT_REPORT = Limit(12_000, "characters")
REVIEW_FINDINGS = Limit(50, "findings")
REVIEWED_DIFF = Limit(300_000, "characters")
FEEDBACK = Limit(20_000, "characters")
"""One review thread, or the log of one failed check."""
REQUEST = Limit(2_000_000, "bytes")
"""One request to the page or to the MCP server."""
