"""The names of one language's libraries and tools. What a language leaves out matches nothing."""

import re
from dataclasses import dataclass

from planproof.syntax.node import Node

_NOTHING = re.compile("(?!)")


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    skips: re.Pattern[str] = _NOTHING  # calls that end a test as skipped
    test_handle: str | None = None  # the argument through which a helper can fail a test
    inline_test_signs: tuple[bytes, ...] = ()  # a source file without these holds no test
    doc_comment: re.Pattern[str] = _NOTHING  # a comment that must stay with the item below it
    tests_share_a_process: bool = False  # what one test file does on import holds for all

    constructors: tuple[str, ...] = ()
    run_on_load: tuple[str, ...] = ()  # functions that run without being called
    main_guard: re.Pattern[str] = _NOTHING  # a condition that holds only when the file runs as a program
    equality: tuple[str, ...] = ()  # the methods behind the comparison operators

    runner_names: re.Pattern[str] = _NOTHING
    runner_variables: re.Pattern[str] = _NOTHING
    runner_probes: re.Pattern[str] = _NOTHING  # expressions that ask whether a test runner is at work
    test_modules: re.Pattern[str] = _NOTHING  # imported modules that belong to the tests
    process: re.Pattern[str] = _NOTHING  # the process's modules, arguments and variables
    environment: re.Pattern[str] = _NOTHING  # its arguments and variables only
    call_stack: re.Pattern[str] = _NOTHING

    assertions: re.Pattern[str] = _NOTHING  # what tests assert with, and code could assign to
    patches: re.Pattern[str] = _NOTHING  # calls that replace a member with a mock

    # Comments that switch a linter off: for everything wherever they stand, for everything only at the top
    # of the file or at the start of a line, and for one line or a few rules.
    blanket_suppression: re.Pattern[str] = _NOTHING
    blanket_at_the_top: re.Pattern[str] = _NOTHING
    blanket_at_line_start: re.Pattern[str] = _NOTHING
    narrow_suppression: re.Pattern[str] = _NOTHING

    def is_under_main_guard(self, node: Node) -> bool:
        guards = (each.text_of("condition") for each in node.ancestors() if each.kind == "if")
        return any(self.main_guard.search(guard.replace(" ", "")) for guard in guards)
