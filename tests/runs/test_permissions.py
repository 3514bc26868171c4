import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.shop import PLANPROOF, UNATTENDED, Ran, note, task

# Root may touch anything, unless it gives that right up.
PLAINLY = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


@pytest.fixture
def plainly(quick):
    if PLAINLY and (not shutil.which("setpriv") or subprocess.run([*PLAINLY, "true"]).returncode):
        pytest.skip("root cannot give up its rights here")

    def planproof(*args):
        command = [*PLAINLY, PLANPROOF, *args]
        return Ran(subprocess.run(command, cwd=quick.repo, env=quick.env, capture_output=True, text=True))

    return planproof


def test_what_agents_and_tests_make_read_only_stops_nothing(quick, plainly):
    lock = "mkdir -p local/x && touch local/x/f && chmod -R a-w local"
    plan = quick.root / "plans" / "plan.md"
    quick.write({plan: task("T1", f"Verify: `{lock}`", text="- [ ] one") + task("T2", f"Verify: `{lock}`")})
    plan.parent.chmod(0o555)
    quick.script(
        {"T1:implement": [note("a") | {"sh": f"{lock}; chmod 0 README.md"}], "T2:implement": [note("b")]}
    )
    result = plainly("run", str(plan), *UNATTENDED, "--agent-cmd", quick.agent)
    assert result.code == 0, result
    assert quick.landed() == ["Build T1", "Build T2"], result
    assert plainly("clean").code == 0
    assert not list(Path(quick.env["HOME"]).rglob("local"))
