"""Times the reading of large generated plans. The target is 10,000 tasks in under 3 seconds."""

import json
import sys
import tempfile
import time
from pathlib import Path

from planproof.plans.load import load_plan


def plans(count: int) -> dict[str, str]:
    numbers = range(1, count + 1)
    native = (
        f"## Task T{n}: Add thing {n}\n- Files: `src/m{n}.py`, `tests/test_m{n}.py`\n"
        f"- Depends on: {f'T{n - 1}' if n > 1 else 'none'}\n\nDo what the title says.\n\n"
        for n in numbers
    )
    spec_kit = (
        f"\n## Phase {n // 20}\n\n" * (n % 20 == 1) + f"- [ ] T{n:05} [P] Add thing {n} in src/m{n}.py\n"
        for n in numbers
    )
    kiro = (f"- [ ] {n}. Add thing {n}\n  - Put it in `src/m{n}.py`\n\n" for n in numbers)
    ralphex = (f"### Task {n}: Add thing {n}\n- [ ] write it\n\n" for n in numbers)
    stories = [
        {"id": f"US-{n}", "title": f"Add thing {n}", "acceptanceCriteria": ["It works"], "passes": False}
        for n in numbers
    ]
    return {
        "plan.md": "".join(native),
        "specs/001-things/tasks.md": "".join(spec_kit),
        ".kiro/specs/things/tasks.md": "".join(kiro),
        "docs/plans/things.md": "## Validation Commands\n- `make test`\n\n" + "".join(ralphex),
        "prd.json": json.dumps({"userStories": stories}, indent=2),
    }


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in plans(count).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            started = time.process_time()
            plan = load_plan(root, name, cwd=root)
            print(f"{plan.format:<10} {len(plan.tasks):,} tasks  {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
