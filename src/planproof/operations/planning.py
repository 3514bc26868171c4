"""Has an agent write a native plan for a goal."""

import os
from pathlib import Path

from msgspec.structs import replace

from planproof.agents.planning_prompts import plan_brief
from planproof.model.errors import PlanproofError
from planproof.model.limits import GOAL
from planproof.model.options import Options
from planproof.model.planning import PlanningResult
from planproof.model.result import Observer
from planproof.plans.drafts import Faults, new_plan_faults, omissions
from planproof.plans.load import read_plan
from planproof.plans.preflight import obstacles
from planproof.plans.table import formats
from planproof.plans.text.source import read_text, shown
from planproof.runner.drafting import Drafting
from planproof.runner.rewrites import forget_rewrites
from planproof.runner.session import Session, recovered_repository
from planproof.steps.draft import Draft
from planproof.text.encoding import decode

_ANOTHER_NAME = "Name another file with --output, such as docs/new-plan.md."


def write_plan(
    goal: str, source: str | None, output: str | None, options: Options, observer: Observer
) -> PlanningResult:
    """Plan the goal together with the text of the file `source`. Paths start from the current folder."""
    repository = recovered_repository()
    root = repository.root
    request = "\n\n".join([goal, read_text(Path(source).expanduser(), source) if source else ""]).strip()
    if not request:
        mend = 'Give a goal, as in `planproof plan "Add a discount"`, or a file with --from.'
        raise PlanproofError("There is nothing to plan.", mend)
    GOAL.check(len(request), "The request", "Put the details in a committed file, and name that.")
    asked = Path(output).expanduser() if output else root / "plan.md"
    path = asked.parent.resolve() / asked.name
    name = shown(root, path)
    _require_free(path, name)
    with Session(repository, name) as session:
        drafting = Drafting(session, name, options, observer)

        def check(text: str) -> Faults:
            plan = read_plan(root, path, text)
            return new_plan_faults(plan, obstacles(plan, root, drafting.rules.config.projects))

        draft = drafting.draft(Draft("", plan_brief(request), repository.resolve("HEAD") or "", ".md"), check)
        if isinstance(draft, PlanningResult):
            return draft
        drafting.write(draft.content, None)
        forget_rewrites(repository, name)
    plan = read_plan(root, path, decode(draft.content))
    agent = Options(agent=options.agent, agent_cmd=options.agent_cmd)
    return replace(
        drafting.result("done", f"Wrote {name}. Read it, and edit it as you see fit."),
        plan=replace(plan, warnings=(*plan.warnings, *omissions(plan))),
        next=("planproof", "run", name, *agent.as_flags()),
    )


def _require_free(path: Path, name: str) -> None:
    """Refuse a path that is taken, cannot be written, or would make a native plan read as something else."""
    if os.path.lexists(path):
        raise PlanproofError(f"{name} exists already, and is never overwritten.", _ANOTHER_NAME)
    folder = next(folder for folder in path.parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PlanproofError(f"{name} cannot be made: {folder} is no folder to write to.", _ANOTHER_NAME)
    reader = next((row.name for row in formats() if row.claims(path, "## Task T1: Work\n")), None)
    if reader != "native":
        raise PlanproofError(f"A file called {name} would not be read as a native plan.", _ANOTHER_NAME)
