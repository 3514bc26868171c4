"""The examiner's tests, and what they showed."""

from planproof.model.value import Value


class ExamTest(Value, frozen=True):
    """One of the examiner's tests with all of its parameters, or a whole file of them."""

    file: str
    """One of `Exam.files`."""
    name: str = ""
    """As the source spells it. Empty for the whole file."""

    def __str__(self) -> str:
        return self.name or self.file


class Claim(Value, frozen=True):
    """A `COVERS` line: the examiner says that this test shows that criterion."""

    criterion: int
    """Counted from 1."""
    test: str
    """The test's id as the examiner wrote it."""


class Exam(Value, frozen=True):
    """The examiner's tests. They are kept apart from the work, and added to it whenever it is sealed."""

    commit: str
    """Holds the files, and is kept under refs/planproof/."""
    files: tuple[str, ...]
    """As the examiner named them. In a tree that has such a file already, its own gets another name."""
    claims: tuple[Claim, ...] = ()
    ran: tuple[ExamTest, ...] = ()
    """The tests that have run on an earlier candidate, and so must run on this one."""
    caught: tuple[ExamTest, ...] = ()
    """The tests that have failed on an earlier candidate, which shows that they can."""
    withheld: tuple[ExamTest, ...] = ()
    """What is left out because it is unusable."""
    disputed: tuple[ExamTest, ...] = ()
    """What is left out because it fails, and the implementer holds it to be wrong."""
    dispute: str = ""
    """The implementer's reason."""
    failure: str = ""
    """How the disputed tests failed."""

    def leaves_out(self, test: ExamTest) -> bool:
        return not {test, ExamTest(test.file)}.isdisjoint((*self.withheld, *self.disputed))


class ExamRun(Value, frozen=True):
    """What became of the examiner's tests on one candidate."""

    ran: tuple[ExamTest, ...] = ()
    failing: tuple[ExamTest, ...] = ()
    unusable: tuple[ExamTest, ...] = ()
    """What cannot judge the work, as it does not load, is not run or is flaky."""
