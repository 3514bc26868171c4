"""Runs the gates on the shop in this process, with no plan file and no agent."""

from planproof.journal.evidence_cache import EvidenceCache
from planproof.journal.receipts import Receipts
from planproof.languages.table import TOOLING
from planproof.model.config import Config, Project
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.rules import Rules
from planproof.model.steps import Change, Verify
from planproof.steps.context import StepContext
from planproof.steps.verify.step import verify
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes
from planproof.workspace.workspace import Workspace
from support.shop import PYTEST


class Judged:
    def __init__(self, proof):
        self.proof = proof
        self.results = {gate.name: gate.result for gate in proof.gates}
        self.objections = {gate.name: gate.result for gate in proof.gates if gate.result in ("fail", "flag")}

    def __getitem__(self, name):
        return next(gate for gate in self.proof.gates if gate.name == name)

    def __repr__(self):
        return "\n".join(
            f"{gate.result} {gate.name}: {gate.detail}\n{gate.output}" for gate in self.proof.gates
        )


class Judge:
    def __init__(self, shop, *, test=PYTEST, checks=(), setup=(), policy=None, plan=None, **config):
        self.shop, self.activities = shop, []
        config = Config(
            **{"projects": (Project(".", test, tuple(checks), tuple(setup)),), "mutants": 0} | config
        )
        plan = Plan("plan.md", "native", "plan", "", (), **plan or {})
        processes = Processes("judge", shop.root / "processes")
        workspace = Workspace.open(Repository.require(shop.repo), config, processes, TOOLING)
        rules = Rules(plan, Policy(**policy or {}), config, "planproof/plan")
        cache, receipts = EvidenceCache(shop.root / "evidence"), Receipts(shop.root / "receipts")
        self.context = StepContext(rules, workspace, cache, receipts, self)

    def activity(self, text):
        self.activities.append(text)

    def change(self, files, base=None):
        """Commit the files, as a change on `base` or on the last commit."""
        base = base or self.shop.git("rev-parse", "HEAD")
        commit = self.shop.commit(files)
        return Change(base, self.shop.git("rev-parse", "HEAD^{tree}"), commit)

    def step(self, change, *, stage="green", frozen=None, red=(), thorough=False, **task):
        task = Task("T1", "Build", **task)
        step = Verify("verify", "T1", 0, task, stage, change, change.commit, "epoch", frozen, red, thorough)
        return Judged(verify(step, self.context).proof)

    def __call__(self, written, **options):
        return self.step(self.change(written), **options)
