"""What `planproof pr` pushes and what it refuses to, with a remote that is on no forge."""

import os
import subprocess
from pathlib import Path

import pytest
from support.shop import NO_SUITE, PLANPROOF, UNATTENDED, note, task

from planproof.forges.table import forge_at
from planproof.model.forge import NoForgeError

BRANCH = "planproof/plan"


def finished(shop, *flags):
    shop.plan(task("T1"), config=NO_SUITE)
    shop.git("clone", "-q", "--bare", ".", str(shop.root / "remote.git"))
    shop.git("remote", "add", "origin", str(shop.root / "remote.git"))
    shop.script({"T1:implement": [note("a")]})
    assert shop.run(*UNATTENDED, *flags).code == 0


def remote(shop):
    return dict(reversed(line.split()) for line in shop.git("ls-remote", "--refs", "origin").splitlines())


def colleague_pushes(shop, name, *flags):
    shop.git("switch", "-q", "--detach", remote(shop)[f"refs/heads/{BRANCH}"])
    shop.write({name: "Theirs.\n"})
    shop.git("add", "-A")
    shop.git("commit", "-q", *flags)
    shop.git("push", "-q", "--force", "origin", f"HEAD:{BRANCH}")
    commit = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-q", "main")
    return commit


def test_it_asks_first_and_pushes_one_ref_whatever_the_settings_say(shop):
    finished(shop)
    shop.git("tag", "-am", "A tag", "v1", BRANCH)
    for setting in ("push.followTags", "remote.origin.mirror"):
        shop.git("config", setting, "true")
    before = remote(shop)
    assert shop.cli("pr").code == 3 and remote(shop) == before

    ran = shop.cli("pr", "--yes")
    assert remote(shop) == before | {f"refs/heads/{BRANCH}": shop.git("rev-parse", BRANCH)}, ran
    assert "Build T1" in Path(ran.out.partition("Its body is in ")[2].strip()).read_text()


@pytest.mark.slow
def test_at_a_terminal_the_answer_decides(shop):
    finished(shop)
    for answer, code in (("no", 3), ("yes", 0)):
        keyboard, terminal = os.openpty()
        os.write(keyboard, f"{answer}\n".encode())
        ran = subprocess.run([PLANPROOF, "pr"], cwd=shop.repo, stdin=terminal, stderr=terminal, timeout=300)
        os.close(keyboard)
        os.close(terminal)
        assert (ran.returncode, f"refs/heads/{BRANCH}" in remote(shop)) == (code, answer == "yes")


@pytest.mark.slow
def test_the_base_branch_is_never_pushed_and_a_hook_is_obeyed(shop):
    finished(shop, "--land", "current")
    before = remote(shop)
    ran = shop.cli("pr", "--yes")
    assert ran.code == 2 and "landed on main" in ran.err, ran

    shop.git("switch", "-qc", "feature")
    assert shop.run(*UNATTENDED, "--land", "current").code == 0
    shop.write({".git/hooks/pre-push": "#!/bin/sh\necho Not on a Friday.; exit 1\n"})
    (shop.repo / ".git/hooks/pre-push").chmod(0o755)
    ran = shop.cli("pr", "--yes")
    assert ran.code == 2 and "Not on a Friday." in ran.err and remote(shop) == before, ran


@pytest.mark.slow
@pytest.mark.parametrize("how", [("-m", "A colleague's"), ("--amend", "--no-edit")])
def test_after_a_sync_only_our_own_commits_are_overwritten(shop, how):
    finished(shop)

    def synced(name):
        shop.commit({name: ""})
        assert shop.cli("sync", "--agent-cmd", shop.agent, "--review", "none").code == 0
        return shop.cli("pr", "--yes")

    assert shop.cli("pr", "--yes").code == 0
    ran = synced("first")
    assert ran.code == 0 and "1 commit of no task" in ran.err, ran
    assert remote(shop)[f"refs/heads/{BRANCH}"] == shop.git("rev-parse", BRANCH)

    theirs = colleague_pushes(shop, "theirs.txt", *how)
    ran = synced("second")
    assert ran.code == 2 and theirs[:7] in ran.err and remote(shop)[f"refs/heads/{BRANCH}"] == theirs, ran

    shop.git("switch", "-q", BRANCH)
    shop.git(*(["merge", "--no-edit"] if "--amend" in how else ["cherry-pick"]), theirs)
    shop.git("switch", "-q", "main")
    assert shop.cli("pr", "--yes").code == 0
    assert synced("third").code == 0
    assert shop.git("show", f"{remote(shop)[f'refs/heads/{BRANCH}']}:theirs.txt") == "Theirs."


@pytest.mark.slow
def test_a_commit_that_arrives_between_the_look_and_the_push_stays(shop):
    finished(shop)
    theirs = shop.commit({"theirs.txt": ""})
    arrives = f"#!/bin/sh\ngit push -q --no-verify origin {theirs}:refs/heads/{BRANCH}\n"
    shop.write({".git/hooks/pre-push": arrives})
    (shop.repo / ".git/hooks/pre-push").chmod(0o755)
    assert shop.cli("pr", "--yes").code == 2 and remote(shop)[f"refs/heads/{BRANCH}"] == theirs


@pytest.mark.parametrize(
    ("url", "found"),
    [
        ("https://github.test/acme/shop.git", ("gh", "github.test", "acme/shop")),
        ("https://me:secret@GitHub.test/acme/shop.js/", ("gh", "github.test", "acme/shop.js")),
        ("git@gitlab.test:acme/web/shop.git", ("glab", "gitlab.test", "acme/web/shop")),
        ("ssh://git@gitlab.test:2222/acme/shop", ("glab", "gitlab.test", "acme/shop")),
        ("/srv/github/acme/shop.git", None),
        ("file:///github.test/acme/shop", None),
        ("github.test/acme/shop", None),
    ],
)
def test_a_remotes_address_names_its_forge(url, found):
    try:
        forge = forge_at(url, url, None, Path())
        assert (forge.program, forge.host, forge.project) == found
    except NoForgeError:
        assert found is None
