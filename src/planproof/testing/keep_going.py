"""Keeps a failing test from stopping the rest of a test command.

`a && b`, make, tox and most workspace tools stop at the first part that fails. So a runner that has
reported a failed test holds its exit code back: it writes the code to a file and exits with 0. The parts
after it then run, and the code is put back when the whole command has ended.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec

from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import Call

_RUNS_SEVERAL = r"tox|nox|turbo|lerna|nx|workspaces?|recursive|-r|--?(ws|workspaces|filter|recursive)(=.*)?"
_VARIABLES = {
    # An exit code that was held back must not be cached as a success.
    "NX_SKIP_NX_CACHE": "true",
    "NX_BAIL": "false",
    # pnpm is to go on after a failure that is no test's, too.
    "pnpm_config_bail": "false",
}


def run_to_the_end(
    request: SuiteRequest, reached: list[Call], run: Callable[[SuiteRequest], SuiteRun]
) -> SuiteRun:
    """Have `run` run a command that makes these calls, and note whether all of its parts came to run."""
    if not _has_several_parts(reached):
        return run(request)
    codes = request.scratch.resolve() / "held-back"
    ending = {"held_back": False, "stopped_early": False}

    def execute(command: str, variables: Mapping[str, str]) -> Completed:
        codes.write_bytes(b"")
        done = request.execute(command, {**_VARIABLES, **variables})
        held = [int(word) for word in codes.read_bytes().split() if word.isdigit()]
        ending.update(held_back=bool(held), stopped_early=not done.ok)
        return msgspec.structs.replace(done, exit_code=done.exit_code or max(held, default=0))

    # Turborepo would store the success in a cache that the team shares. The Node hook gives it --continue.
    may_hold_back = all(call.after(r"turbo(@.+)?") is None for call in reached)
    suite = run(replace(request, execute=execute, held_back=codes if may_hold_back else None))
    return msgspec.structs.replace(suite, **ending)


def _has_several_parts(reached: list[Call]) -> bool:
    at_depth = Counter(call.depth for call in reached)
    return any(at_depth[call.depth] > 1 or call.after(_RUNS_SEVERAL) is not None for call in reached)
