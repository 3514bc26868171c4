"""What agents cost."""

from planproof.model.value import Value


class Usage(Value, frozen=True):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    cost: float | None = None
    """US dollars. None when the agent reports none."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        known = self.cost is not None or other.cost is not None
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            (self.cost or 0) + (other.cost or 0) if known else None,
        )


class Conversation(Value, frozen=True):
    """What is needed to resume a conversation with an agent."""

    agent: str
    id: str
    reported: Usage = Usage()
    """The running totals so far, for agents whose figures accumulate over resumes."""
    place: str = ""
    """A digest of the worktree's path. An agent remembers paths, so it cannot go on anywhere else."""
    told: tuple[str, ...] = ()
    """Digests of the parts of the latest prompt, if the agent answered it."""
