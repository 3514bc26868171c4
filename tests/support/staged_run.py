"""A Simulation with a real journal and real commits, which the page takes for a live run."""

from planproof.journal.store import Journal
from planproof.model import steps
from planproof.model.usage import Usage
from planproof.runner.paths import RunPaths
from planproof.runner.run import Record
from planproof.runner.wakeup import Wakeup
from planproof.workspace.git.repository import Repository
from support.simulation import Simulation, usual


class StagedRun(Simulation):
    def __init__(self, shop, *tasks, **policy):
        repository = Repository.require(shop.repo)
        self.shop, self._files = shop, {}
        self._record = Record(Journal(repository.state_dir), "plan.md")
        self._wakeup = Wakeup(RunPaths(repository, "plan.md").wakeup)
        super().__init__(*tasks, **policy)

    def close(self):
        self._wakeup.close()
        self._record.journal.close()

    @property
    def state(self):
        """With the decisions that were made on the page."""
        self._record.catch_up()
        return self._record.state

    @state.setter
    def state(self, _):
        pass

    def append(self, event):
        self._record.append(event)

    def open(self, **selection):
        self.state.tip = self.state.tip or self.shop.git("rev-parse", "HEAD")
        super().open(**selection)

    def finish(self, step, outcome=usual):
        super().finish(step, self._usual if outcome is usual else outcome)

    def writes(self, files, say="Done."):
        """A turn that adds these files to the work so far."""

        def turn(step):
            so_far = self._files[step.start.tree] if step.start else {}
            reply = steps.Reply("finished", say, usage=Usage(41_000, 2_000, 0.21), model="small")
            return steps.TurnEnded(reply, self._change(step.base, so_far | files))

        return turn

    def _usual(self, step):
        match step:
            case steps.Turn():
                return self.writes({f"{step.unit}.txt": f"{step.id}\n"})(step)
            case steps.Seal():
                work = step.work
                change = work if work.base == step.onto else self._change(step.onto, self._files[work.tree])
                return steps.Sealed(steps.Candidate(change, change.commit))
            case steps.Land():
                self.shop.git("branch", "--force", self.rules.branch, step.candidate.commit)
        return usual(step)

    def _change(self, base, files):
        self.shop.git("checkout", "-q", "--detach", base)
        commit = self.shop.commit(files)
        tree = self.shop.git("rev-parse", "HEAD^{tree}")
        self._files[tree] = files
        return steps.Change(base, tree, commit)
