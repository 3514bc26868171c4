"""An agent for --agent-cmd that plays the turns of a script, and notes each call."""

import json
import os
import subprocess
import sys

folder = sys.argv[1]
call = {key: os.environ.get(f"PLANPROOF_{key.upper()}") for key in ("task", "phase", "attempt", "lens")}
call.update(prompt=sys.stdin.read(), cwd=os.path.realpath("."), pid=os.getpid())
with open(f"{folder}/calls.jsonl", "a") as calls:
    print(json.dumps(call), file=calls)
with open(f"{folder}/script.json") as source:
    script = json.load(source)

key = f"{call['task']}:{call['phase']}"
turns = script.get(f"{key}:{call['lens']}") or script.get(key) or [{}]
turn = turns[min(int(call["attempt"]), len(turns)) - 1]
for name, text in turn.get("write", {}).items():
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file:
        file.write(text)
code = subprocess.call(turn["sh"], shell=True) if "sh" in turn else 0
print(turn.get("say", '{"verdict": "approve", "findings": []}' if call["phase"] == "review" else "Finished."))
sys.exit(code)
