"""A seeded sample of the crash campaign. With PLANPROOF_CAMPAIGN=whole, every point of every scenario.

PLANPROOF_FAULTS=kill,stop and PLANPROOF_SHARD=2/8 choose a part of the whole.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.crash_campaign import Campaign
from support.crash_pr import PrCampaign
from support.crash_scenarios import SCENARIOS

WHOLE = os.environ.get("PLANPROOF_CAMPAIGN") == "whole"
FAULTS = ("kill", "stop", "random", "refuse", "worktrees", "cache", "journal", "fill")
CHOSEN = os.environ.get("PLANPROOF_FAULTS", ",".join(FAULTS)).split(",")
SHARD = tuple(map(int, os.environ.get("PLANPROOF_SHARD", "1/1").split("/")))
assert set(CHOSEN) <= set(FAULTS) and 1 <= SHARD[0] <= SHARD[1], (
    f"the faults are {FAULTS}, and a shard is like 2/8"
)
SAMPLES = {
    "serial": {"kill": 1, "stop": 1, "journal": 1},
    "ahead": {"kill": 1, "stop": 1},
    "parallel": {"kill": 1, "random": 1},
    "parallel-in-place": {"kill": 1, "worktrees": 1},
    "hooks-and-review": {"kill": 1, "stop": 1, "cache": 1},
    "examined": {"kill": 2, "worktrees": 1},
    "sync": {"kill": 2, "stop": 1},
    "optimizer": {"kill": 1, "refuse": 1},
    "tasks-json": {"kill": 2, "refuse": 1},
    "pwk": {"kill": 1},
}


def wage(campaign, samples):
    failures = []
    for fault, sample in samples.items():
        struck, failed = campaign.wage(fault, sample, SHARD)
        locks = f", leaving a lock {campaign.stale_locks} times" * (fault == "stop")
        print(f"{fault}: struck {struck} times, of {len(campaign.points(fault))} points{locks}", flush=True)
        failures += failed
    assert not failures, "\n\n".join(failures)


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_run_ends_the_same_whatever_befalls_it(name, tmp_path, sealed):
    with Campaign(name, tmp_path, sealed) as campaign:
        wage(campaign, {fault: None for fault in CHOSEN if fault != "fill"} if WHOLE else SAMPLES[name])


@pytest.mark.programs
@pytest.mark.parametrize(
    ("name", "faults", "worst"),
    [
        ("open", ("kill", "stop", "refuse"), "amid run command 1"),  # in the push
        ("update", ("kill", "stop", "refuse"), "after run command 7"),  # ready, and the body is the old one
        ("feedback", ("kill", "refuse"), "after journal Pinned 1"),
    ],
)
def test_one_pull_request_comes_of_pr_whatever_befalls_it(name, faults, worst, tmp_path, sealed):
    with PrCampaign(name, tmp_path, sealed) as campaign:
        assert campaign.strike("kill", worst)
        wage(campaign, {fault: None for fault in faults if WHOLE and fault in CHOSEN})


@pytest.mark.slow
def test_a_fault_that_never_strikes_fails_the_campaign(tmp_path, sealed, monkeypatch):
    with Campaign("tasks-json", tmp_path, sealed) as campaign:
        for points in ([], ["after a point that no run reaches"]):
            monkeypatch.setattr(campaign, "points", lambda fault, points=points: points)
            with pytest.raises(AssertionError, match="kill never struck"):
                wage(campaign, {"kill": 1})


@pytest.mark.slow
def test_a_plan_that_git_was_writing_when_it_was_killed_is_put_back(tmp_path, sealed):
    with Campaign("hooks-and-review", tmp_path, sealed) as campaign:
        assert campaign.strike("stop", "amid git merge in the shop 1 at files")
        assert campaign.stale_locks
        assert campaign.strike("worktrees", "before git add in commit 1")  # while the hooks are tried


@pytest.mark.slow
def test_a_reviewer_is_not_paid_twice_and_the_trial_of_the_hooks_leaves_no_draft(tmp_path, sealed):
    with Campaign("hooks-and-review", tmp_path, sealed) as campaign:
        assert campaign.strike("kill", "after replace memo.json of review 2")
        assert campaign.strike("kill", "before receipt Reviewed 1")
        (answer,) = (point for point in campaign.points("kill") if point.startswith("amid write .hooks"))
        assert campaign.strike("kill", answer)


@pytest.mark.slow
def test_the_points_that_once_did_harm(tmp_path, sealed):
    with Campaign("parallel-in-place", tmp_path, sealed) as campaign:
        assert campaign.strike("kill", "amid write .index.planproof of agent 1")
        assert campaign.strike("kill", "amid write .plan.md.planproof 1")
        assert campaign.strike("kill", "amid git merge in the shop 1")
        assert campaign.strike("kill", "after receipt Reply 1")
        assert campaign.strike("worktrees", "after run implement 1")


@pytest.mark.slow
def test_an_examiner_is_not_paid_twice_and_loses_no_work(tmp_path, sealed):
    with Campaign("examined", tmp_path, sealed) as campaign:
        assert campaign.strike("stop", "amid git commit-tree in the shop 3 at locks")
        assert campaign.strike("journal", "after run examine 1")


@pytest.mark.programs
@pytest.mark.skipif("fill" not in CHOSEN, reason="PLANPROOF_FAULTS leaves it out")
@pytest.mark.parametrize("name", SCENARIOS if WHOLE else ["serial", "hooks-and-review", "sync"])
def test_a_disk_that_really_fills_up(name, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    inner = shlex.join([sys.executable, __file__, name, str(tmp_path), "" if WHOLE else "6"])
    script = f"mount -t tmpfs -o size=16m tmpfs {shlex.quote(str(disk))} && {inner}"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    assert (
        subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script], env=env).returncode == 0
    )


if __name__ == "__main__":  # inside the mount namespace
    name, folder, sample = sys.argv[1:]
    with Campaign(name, Path(folder), dict(os.environ), Path(folder, "disk")) as campaign:
        if name == "sync":  # git rewrites some files of the checkout before it finds the disk full
            assert campaign.strike("fill", "before git switch in the shop 1")
        wage(campaign, {"fill": int(sample) if sample else None})
