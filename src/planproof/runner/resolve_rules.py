"""Resolves the rules of a run: a flag overrides the plan, the plan the config, and that the workflow."""

from typing import get_args

from msgspec.structs import asdict, replace

from planproof.model.config import Config, root_project
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Lens
from planproof.model.options import Options
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.rules import Rules
from planproof.plans.criteria import criteria_of
from planproof.plans.preflight import with_obstacles
from planproof.plans.text.source import read_text
from planproof.project.config import load_config
from planproof.project.databases import database_warnings
from planproof.project.gaps import gaps
from planproof.runner.agent_roles import AskModel, choose_roles
from planproof.steps.commit.git_settings import pin_committing
from planproof.workspace.differences import ignored_instructions
from planproof.workspace.git.repository import Repository

LENSES = ".planproof/lenses"


def resolve_rules(
    repository: Repository,
    plan: Plan,
    options: Options,
    earlier: Rules | None,
    *,
    hosted: bool,
    ask_model: AskModel | None,
) -> tuple[Rules, list[str]]:
    """Return the rules, and notes on them for the user."""
    config = _config(repository, plan)
    policy = _policy(plan, config, options, hosted=hosted)
    plan = replace(plan, tasks=tuple(_with_defaults(task, policy, options) for task in plan.tasks))
    if not options.cluster:  # workers have programs of their own
        plan = with_obstacles(plan, repository.root, lambda: config.projects)
    chosen = choose_roles(plan, config, options, earlier, hosted=hosted, ask=ask_model)
    notes = [
        *chosen.notes,
        *gaps(repository.root, config.projects),
        *database_warnings(repository.root, config, plan),
    ]
    if earlier and earlier.config.projects != config.projects:
        notes.append("The project's test, check or set-up commands have changed since the last run.")
    rules = Rules(
        plan=plan,
        policy=policy,
        config=config,
        branch=_branch(repository, plan, policy, earlier, notes),
        agent=chosen.agent,
        reviewer=chosen.reviewer,
        examiner=chosen.examiner,
        fallback=chosen.fallback,
        ladder=chosen.ladder,
        lenses=_lenses(repository),
        marks_in_commit=_is_committed(repository, plan),
        options=options,
        confined=chosen.confined,
        committing=pin_committing(repository),
        hosted=hosted,
        strict_baseline=True,
    )
    return rules, notes


def _config(repository: Repository, plan: Plan) -> Config:
    config = load_config(repository.root, declared_commands=plan.policy.declared_commands)
    config = replace(config, copy=tuple(dict.fromkeys((*config.copy, *ignored_instructions(repository)))))
    if not plan.setup:
        return config
    root = root_project(config.projects)
    others = (project for project in config.projects if project is not root)
    detected = tuple(key for key in root.detected if key != "setup")
    return replace(config, projects=(replace(root, setup=plan.setup, detected=detected), *others))


def _policy(plan: Plan, config: Config, options: Options, *, hosted: bool) -> Policy:
    for name, count in (("attempts", options.attempts), ("jobs", options.jobs)):
        if count is not None and count < 1:
            raise PlanproofError(f"--{name} is {count}.", "Give a number from 1 up.")
    if options.all and options.one:
        raise PlanproofError("--all and --one contradict each other.", "Give one of them.")
    same_names = ("land", "checkpoints", "review", "batch", "attempts", "jobs")
    flags = {name: getattr(options, name) for name in same_names}
    flags |= {name: getattr(options, name) or None for name in ("selfcheck", "timing", "examine", "ahead")}
    flags["one_at_a_time"] = False if options.all else options.one or None
    settings = [*asdict(config.rules).items(), *flags.items()]
    policy = replace(plan.policy, **{name: value for name, value in settings if value is not None})
    return replace(policy, jobs=1, ahead=False) if policy.ordered or hosted else policy


def _with_defaults(task: Task, policy: Policy, options: Options) -> Task:
    is_work = task.kind in ("change", "red")
    is_examined = options.examine or (policy.examine if task.examine is None else task.examine)
    return replace(
        task,
        examine=(is_examined and is_work and not task.run) or None,
        listed_criteria=criteria_of(task),
        tests=task.tests or (policy.tests if is_work and not task.run else "optional"),
        checkpoints=options.checkpoints or task.checkpoints or policy.checkpoints,
        review=options.review or task.review or policy.review,
        model=None if options.model else task.model,
    )


def _branch(
    repository: Repository, plan: Plan, policy: Policy, earlier: Rules | None, notes: list[str]
) -> str:
    if policy.land == "branch" and earlier and earlier.policy.land == "branch":
        return earlier.branch
    current = repository.current_branch()
    if policy.land == "current":
        if current is None:
            raise PlanproofError(
                "This run lands on the current branch, but HEAD is detached.",
                "Switch to a branch, or give --land branch.",
            )
        return current
    usual = f"planproof/{plan.name}"
    if plan.branch is None:
        return usual
    valid = repository.is_valid_branch_name(plan.branch)
    if valid and plan.branch not in (current, "main", "master", "HEAD") and not plan.branch.startswith("-"):
        return plan.branch
    why = "is yours" if valid else "is no valid name"
    notes.append(
        f"The plan's branch {plan.branch} {why}, so the commits go to {usual}. See also --land current."
    )
    return usual


def _lenses(repository: Repository) -> tuple[tuple[str, str], ...]:
    found = []
    for file in sorted((repository.root / LENSES).glob("*.md")):
        name = f"{LENSES}/{file.name}"
        if file.stem not in get_args(Lens):
            raise PlanproofError(f"{name} names no lens.", f"The lenses are {', '.join(get_args(Lens))}.")
        found.append((file.stem, read_text(file, name)))
    return tuple(found)


def _is_committed(repository: Repository, plan: Plan) -> bool:
    if plan.path.startswith("/") or plan.path in plan.status_files:
        return False
    return repository.is_committed(plan.path)
