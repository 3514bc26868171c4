"""Orders, the remote and a worker's clone, with real git and no server."""

import random

import pytest
from msgspec.structs import replace
from support.cluster import Cluster
from support.shop import note

from planproof.cluster import messages
from planproof.cluster.clone import LOG_CHARACTERS, Clone, WorkerSink
from planproof.cluster.messages import Order, commits_of, pack, portable, unpack
from planproof.cluster.remote import Remote, identity
from planproof.languages.table import TOOLING
from planproof.model.config import AgentChoice, Config
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.rules import Committing, Rules
from planproof.model.steps import Feedback, Finish, Reply, Turn, TurnEnded
from planproof.model.usage import Conversation
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.processes.processes import Processes

TASK = Task("T1", "Add the tax", "Taxes are added to the amount.")
RULES = Rules(Plan("plan.md", "native", "plan", "digest", (TASK,)), Policy(), Config(), "planproof/plan")
FINISH = Order("repository", "run", Finish("id", "commit", "epoch"), RULES)


class Hand:
    """Carries orders from the shop to clones, as a coordinator would."""

    def __init__(self, shop):
        self.shop, self.cluster = shop, Cluster(shop, "unused")
        self.repository, self.processes = (
            Repository.require(shop.repo),
            Processes("hand", shop.root / "ledger"),
        )
        self.remote = Remote(self.repository, "origin", "run")
        base = shop.commit({"unpushed.txt": "only here\n"})
        agent = AgentChoice("command", shop.agent)
        self.turn = Turn("first", "T1", 0, TASK, "implement", 1, base, agent=agent)

    def clone(self, name):
        self.shop.git("clone", "-q", str(self.cluster.remote), f"../{name}")
        return Clone(Repository.require(self.shop.root / name), "origin", 1, print)

    def give(self, clone, step, units=("T1",)):
        self.remote.offer(commits_of(step), self.processes)
        order = Order(identity(self.repository), "run", step, portable(RULES), units)
        return clone.perform(order, WorkerSink(), clone.processes("run"))

    def claims(self, name):
        members = Pool(Repository.require(self.shop.root / name), TOOLING).members("agent")
        return [member.state.claim.partition("/")[2] for member in members if member.state.claim]


@pytest.fixture
def hand(shop):
    shop.script({"T1:implement": [note("one"), note("two")]})
    return Hand(shop)


def test_an_order_holds_no_other_task_and_nothing_of_this_machine():
    plan = replace(RULES.plan, path="/home/someone/plan.md", documents=("/home/someone/plan.md",))
    config = Config(notify_urls=("json://hooks.invalid/token",))
    rules = replace(RULES, plan=plan, config=config, committing=Committing(hooks_dir="/home/someone/hooks"))
    sent = repr(portable(rules))
    assert not [word for word in ("someone", "hooks.invalid", TASK.title) if word in sent]


def test_a_name_that_is_no_utf8_travels():
    order = replace(FINISH, units=("caf\udce9",))
    assert unpack(pack(order, "id"), Order) == order


def test_an_order_too_large_for_temporal_is_refused():
    plan = replace(RULES.plan, context=random.Random(0).randbytes(1_600_000).hex())
    with pytest.raises(PlanproofError, match="Step id cannot travel"):
        pack(replace(FINISH, rules=replace(RULES, plan=plan)), "id")


def test_an_order_from_another_version_is_refused(monkeypatch):
    data = pack(FINISH, "id")
    monkeypatch.setattr(messages, "VERSION", "99.0")
    with pytest.raises(PlanproofError, match="versions of Planproof differ"):
        unpack(data, Order)


def test_a_transcript_keeps_both_ends_and_hides_secrets():
    sink = WorkerSink()
    for text in ("first\n", *["x" * 1000] * 1000, "last tangerine-4711"):
        sink.record("transcript", text)
    sink.hide(["tangerine-4711"])
    kept = sink.logs["transcript"]
    assert kept.startswith("first")
    assert "last" in kept
    assert "tangerine" not in kept
    assert len(kept) <= 2 * LOG_CHARACTERS


def test_a_worker_refuses_the_step_of_another_repository(hand):
    clone = hand.clone("east")
    with pytest.raises(PlanproofError, match="was sent a step of repository"):
        clone.perform(FINISH, WorkerSink(), clone.processes("run"))


def test_a_revision_elsewhere_gets_the_work_and_the_whole_brief(hand, shop):
    work = hand.give(hand.clone("east"), hand.turn).outcome.work
    assert hand.remote.take("first", work.commit, hand.processes)
    revision = replace(
        hand.turn, id="second", attempt=2, start=work, feedback=Feedback("person", "Round it.")
    )

    report = hand.give(hand.clone("west"), revision)

    assert TASK.text in report.prompt
    assert "Round it." in report.prompt
    assert hand.remote.take("second", report.outcome.work.commit, hand.processes)
    assert shop.git("ls-tree", "--name-only", "refs/planproof/attempts/second:notes") == "one.txt\ntwo.txt"


def test_a_turn_whose_worktree_is_deleted_is_taken_again(hand, shop):
    once = f'test -e {shop.root}/deleted || {{ touch {shop.root}/deleted; rm -rf "$PWD"; }}'
    shop.script({"T1:implement": [note("one") | {"sh": once}]})
    assert hand.give(hand.clone("east"), hand.turn).outcome.work
    assert len(shop.calls()) == 2


def test_a_conversation_goes_on_only_where_it_began(hand, monkeypatch):
    heard = []

    def perform(_performer, step, _sink, _processes):
        heard.append(step.conversation)
        return TurnEnded(Reply("finished", conversation=began))

    began = Conversation("claude", "talk", place="the same path everywhere")
    monkeypatch.setattr("planproof.cluster.clone.LocalPerformer.perform", perform)
    east, west = hand.clone("east"), hand.clone("west")
    revision = replace(hand.turn, conversation=hand.give(east, hand.turn).outcome.reply.conversation)
    hand.give(east, revision)
    hand.give(west, revision)
    assert heard == [None, began, None]


def test_two_results_of_one_step_are_both_kept_and_only_the_named_one_counts(hand, shop):
    first = hand.give(hand.clone("east"), hand.turn).outcome.work
    assert hand.remote.take("first", first.commit, hand.processes)
    shop.script({"T1:implement": [note("late")]})
    late = hand.give(hand.clone("west"), hand.turn).outcome.work

    hand.remote.sweep(hand.processes)

    assert shop.git("rev-parse", "refs/planproof/attempts/first") == first.commit
    assert shop.git("for-each-ref", "--points-at", late.commit, "refs/planproof/attempts")
    assert hand.cluster.remote_refs() == ["refs/heads/main"]


def test_an_attempt_that_the_remote_has_lost_is_told_from_a_failure(hand):
    assert not hand.remote.take("first", "1" * 40, hand.processes)


def test_a_worker_holds_a_worktree_only_while_its_unit_and_its_run_go_on(hand, shop):
    clone = hand.clone("east")
    hand.give(clone, hand.turn)
    clone.tidy()
    assert hand.claims("east") == ["T1"]

    hand.give(clone, replace(hand.turn, id="other", unit="T2"), units=("T2",))
    assert hand.claims("east") == ["T2"]

    hand.remote.sweep(hand.processes)
    Remote(Repository.require(shop.root / "east"), "origin", "run").hand_in("other", hand.processes)
    assert len(hand.cluster.remote_refs()) == 2
    clone.tidy()
    assert hand.claims("east") == []
    assert hand.cluster.remote_refs() == ["refs/heads/main"]
