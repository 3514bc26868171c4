"""Makes the mutants of some files, and tries them with a real toolchain."""

import tempfile
import time
from pathlib import Path

from planproof.languages.table import LANGUAGES
from planproof.model.config import Project
from planproof.mutation.operators import mutants_in
from planproof.mutation.request import MutationRequest
from planproof.syntax.source import parse
from planproof.testing.runner import SuiteRequest
from planproof.workspace.processes.processes import Processes


def _language(path):
    return next(language for language in LANGUAGES if path.endswith(language.suffixes))


def mutants_of(path, text):
    data = text.encode()
    return mutants_in(path, parse(path, data), range(1, text.count("\n") + 2), _language(path).mutator()())


def altered_lines(path, text):
    """Each mutant's line, as it reads with the mutant in it."""
    return [
        each.applied_to(text.encode()).decode().split("\n")[each.line - 1].strip()
        for each in mutants_of(path, text)
    ]


class Tried:
    """What a `toolchains.Suite` made of all mutants of some of its files."""

    def __init__(self, suite, command, *paths, new_tests=(), seconds=240, exact=True):
        self._suite, self._command = suite, command
        self._sources = {path: (suite.directory / path).read_bytes() for path in paths}
        self.commands = []
        baseline = suite.run(command)
        request = MutationRequest(
            project=Project(test=command),
            root=suite.directory,
            mutants=tuple(each for path in paths for each in mutants_of(path, self._sources[path].decode())),
            sources=self._sources,
            baseline=baseline,
            changed_tests=tuple({case.file for case in baseline.cases if case.id in new_tests}),
            new_tests=tuple(new_tests),
            suite_request=self._suite_request,
            write=lambda files: suite.write({path: data.decode() for path, data in files.items()}),
            deadline=time.monotonic() + seconds,
            exact=exact,
        )
        fast_ways = {name: way for language in LANGUAGES for name, way in language.mutant_runners.items()}
        self.run = fast_ways[baseline.runner]()(request)
        assert self._sources == {path: (suite.directory / path).read_bytes() for path in paths}

    def _suite_request(self, files=(), *, seconds):
        suite = self._suite

        def execute(command, variables):
            self.commands.append(command)
            env = suite.environment | dict(variables)
            processes = Processes("suite", suite.root / "ledger")
            return processes.run(command, cwd=suite.directory, env=env, timeout=seconds)

        scratch = Path(tempfile.mkdtemp(prefix="scratch ", dir=suite.root))
        project = Project(test=self._command)
        return SuiteRequest(
            project, self._command, suite.directory, scratch, suite.environment, execute, files
        )

    @property
    def builds(self):
        return self.commands.count(self._command)

    @property
    def fates(self):
        """By each mutant's line, as it reads with the mutant in it."""
        fates = {}
        for result in self.run.results:
            mutant = result.mutant
            lines = mutant.applied_to(self._sources[mutant.path]).decode().split("\n")
            fates[lines[mutant.line - 1].strip() or f"line {mutant.line} removed"] = result.fate
        return fates
