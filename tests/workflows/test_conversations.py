"""The rules that need an agent with conversations and events. A stand-in speaks Claude Code's stream."""

import json
import sys

import pytest
from support.shop import GOOD, WRONG_TAX, verdict
from support.workflows import RED, improve, micro_task, tasks_json

SPEAKER = """
import json, os, pathlib, sys
folder = pathlib.Path({folder!r})
if "-p" not in sys.argv:
    sys.exit(print("9.0.0"))
sys.stdin.read()
log = folder / "resumed.jsonl"
number = len(log.read_text().splitlines()) if log.exists() else 0
resumed = sys.argv[sys.argv.index("--resume") + 1] if "--resume" in sys.argv else None
with log.open("a") as file:
    print(json.dumps(resumed), file=file)
(folder / f"arguments{{number}}").write_text(" ".join(sys.argv))
turn = json.loads((folder / "script.json").read_text())[number]
for name, text in turn.get("write", dict()).items():
    pathlib.Path(name).write_text(text)
reads = [dict(file_path=os.path.realpath(name)) for name in turn.get("read", ())]
content = [dict(type="tool_use", name="Read", input=read) for read in reads]
content.append(dict(type="text", text=turn.get("say", "Finished.")))
print(json.dumps(dict(type="system", subtype="init", session_id=resumed or f"c{{number}}", model="told")))
print(json.dumps(dict(type="assistant", message=dict(id="m", content=content, usage=dict(output_tokens=1)))))
print(json.dumps(dict(type="result", modelUsage=dict())))
"""


def speaker(shop, *turns):
    program = shop.root / "speaker" / "claude"
    program.parent.mkdir()
    shop.env["PATH"] = f"{program.parent}:{shop.env['PATH']}"
    program.write_text(f"#!{sys.executable} -S{SPEAKER.format(folder=str(shop.root))}")
    program.chmod(0o755)
    shop.script(turns)
    # It keeps its log beside the shop.
    shop.commit({"planproof.toml": shop.read("planproof.toml") + 'sandbox = "off"\n'})


def run(shop, plan):
    ran = shop.cli("run", plan, "--yes", "--agent", "claude")
    return ran, [json.loads(line) for line in (shop.root / "resumed.jsonl").read_text().splitlines()]


def test_findings_go_back_to_the_same_conversation_and_each_review_is_fresh_and_read_only(shop):
    improve(shop)
    again = {"write": {"shop/tax.py": WRONG_TAX}}
    speaker(shop, {"write": GOOD}, verdict("revise"), again, verdict("approve"))
    ran, resumed = run(shop, "001")
    assert (ran.code, resumed) == (0, [None, None, "c0", None]), ran
    assert "Model: told" in ran.out, ran
    executor, reviewer = ((shop.root / f"arguments{n}").read_text() for n in (0, 1))
    assert "Edit,Write" in executor
    assert "Edit" not in reviewer


@pytest.mark.slow
def test_stray_reads_are_reported_and_retry_starts_a_new_conversation(shop):
    tasks_json(shop, micro_task("T001"))
    gives_up = {"say": "STATUS: STOPPED\nSTOPPED BECAUSE: lost", "read": ["shop/tax.py", "README.md"]}
    speaker(shop, RED, gives_up, gives_up)
    ran, resumed = run(shop, "tasks.json")
    assert resumed == [None, "c0"], ran
    assert "outside the task's files: README.md." in ran.text, ran
    shop.cli("retry", "T001")
    assert run(shop, "tasks.json")[1] == [None, "c0", None]
