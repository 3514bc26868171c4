"""The commands that try Planproof out, prepare a repository for it, and clean up after it."""

import shlex
import sys
import tempfile
from pathlib import Path
from textwrap import indent

import click

from planproof.cli.ui.output import print_err, print_out
from planproof.cli.ui.progress import progress
from planproof.model.display import counted
from planproof.operations import init
from planproof.runner.paths import current_repository
from planproof.text.secrets import mask
from planproof.views.summary import summary

_MARGIN = " " * 19


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def demo_command(folder: Path | None) -> None:
    """See a run, with no key and no network.

    Makes a small repository in FOLDER, or in a temporary one, and runs a plan on it. The engine and the gates
    are the real ones; the agent is a script.

    \b
    Example:
      planproof demo
    """
    from planproof.operations.demo.shop import commit_log, make_shop, run_shop
    from planproof.views.demo import story

    repository = make_shop(folder.resolve() if folder else Path(tempfile.mkdtemp(prefix="planproof-demo-")))
    print_out("This demo's agent is scripted: no model is called. Everything else is real.")
    print_out("It claims a false success in T1, writes a thin test in T2, and misreads T3.\n")
    with progress() as observer:
        result = run_shop(repository, observer)
    if result.exit_code:
        print_out(f"\n{summary(result)}")
    else:
        log = commit_log(repository, result.branch)
        print_out(f"\n{story(result)}\n\nOne verified commit a task, on {result.branch}:\n{log}")
    print_out(f"""
Look around
  cd {shlex.quote(str(repository.root))}
  planproof log T3         # each attempt, with its evidence
  planproof report         # what was proven, and what was not

Then, in a repository of your own
  planproof init           # a config and a starter plan
  planproof run plan.md""")
    raise click.exceptions.Exit(result.exit_code)


@click.command()
@click.option("--skill", is_flag=True, help="Install the Agent Skill, in place of the config and the plan.")
def init_command(skill: bool) -> None:
    """Write a planproof.toml from what is detected, and a starter plan.

    Neither is needed to run a plan of your own, and no file is ever overwritten.

    \b
    Examples:
      planproof init
      planproof init --skill    # lets your interactive agent work through a plan
    """
    root = current_repository().root
    if skill:
        for name, written in init.install_skill(root):
            print_out(f"Wrote {name}." if written else f"Kept {name}. Delete it first to get this version's.")
        starts = "".join(f"\n  {command}" for command in init.host_commands(current_repository()))
        print_out(f"\nStart your agent with access to the worktrees:{starts}")
        print_out('\nThen tell it: "Carry out plan.md with Planproof."')
        return
    _write_config(root)
    print_out(f"{'Wrote' if init.write_plan(root) else 'Kept'} {init.PLAN_NAME}.")
    steps = {
        "planproof doctor": "tries the set-up and the suite in a worktree",
        f"planproof show {init.PLAN_NAME}": "once it holds your tasks: what was understood",
        f"planproof run {init.PLAN_NAME}": "carries it out, on a branch of its own",
    }
    print_out("\nNext:" if root == Path.cwd() else f"\nNext, in {root}:")
    for step, purpose in steps.items():
        print_out(f"  {step:<24}# {purpose}")
    print_out(
        "\nAdd --examine to have each task's criteria tested by a second agent that has not seen the code."
    )


def _write_config(root: Path) -> None:
    if existing := init.existing_config(root):
        print_out(f"Kept the settings in {existing}.")
        return
    projects, notes = init.write_config(root)
    print_out(f"Wrote {init.CONFIG_NAME}{', with:' if projects else '.'}")
    for project in projects:
        place = "" if project.dir == "." else f"  (in {project.dir})"
        for kind, commands in (("setup", project.setup), ("check", project.checks), ("test", [project.test])):
            for each in filter(None, commands):
                print_out(f"  {kind:<7}{each}{place}")
    for note in notes:
        print_out(f"Note: {note}")


@click.command()
def doctor_command() -> None:
    """Check that a run can work here, and say how to mend what cannot.

    Looks at git, the config, the agents and the sandbox, then runs the project's set-up, checks and
    suite in a real worktree. No model is called. Exits 2 if anything would stop a run.

    \b
    Example:
      planproof doctor
    """
    from planproof.operations.doctor import examine

    problems = 0
    for found in examine(Path.cwd(), _show_activity):
        problems += found.level == "problem"
        body = indent(f"{found.text}\n{found.mend}".strip(), _MARGIN).lstrip()
        print_out(mask(f"{found.level:<9}{found.topic:<10}{body}"))
    if problems:
        print_out(f"\n{counted(problems, 'problem')} would stop a run. After mending: planproof doctor")
        sys.exit(2)
    print_out("\nNothing here stops a run. Next: planproof run")


def _show_activity(text: str) -> None:
    if sys.stderr.isatty():
        print_err(f"{_MARGIN}{text} …")


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help="Also delete the journal, the logs and every saved attempt."
)
def clean_command(everything: bool) -> None:
    """Remove the worktrees that runs have left, after saving any work in them.

    Branches are never touched, and a run can be resumed afterwards.

    \b
    Examples:
      planproof clean
      planproof clean --all
    """
    from planproof.operations.clean import clean

    cleaned = clean(current_repository(), everything=everything)
    print_out(f"Removed {counted(cleaned.worktrees, 'worktree')}.")
    if cleaned.busy:
        print_out(f"Left {counted(cleaned.busy, 'worktree')} in use.")
    if everything:
        print_out(f"Deleted the journal and {counted(cleaned.refs, 'ref')}. The commits remain.")
    else:
        print_out("The journal and the saved attempts stay; `planproof clean --all` deletes those too.")


@click.command()
@click.option("--cluster", "address", required=True, metavar="ADDRESS", help="The Temporal server.")
@click.option("--remote", required=True, metavar="REMOTE", help="The git remote that code travels through.")
@click.option("--slots", type=click.IntRange(min=1), default=1, metavar="N", help="Steps at a time. [1]")
@click.option("--allow-plaintext", is_flag=True, help="Do without TLS, though the server is not on loopback.")
def worker_command(address: str, remote: str, slots: int, allow_plaintext: bool) -> None:
    """Perform the steps of runs on a cluster, for the repository in this folder and no other.

    Start it in a clone, with the agent and its keys at hand. It runs whatever a coordinator sends, until it
    is interrupted. TLS and API keys come from Temporal's own settings, such as TEMPORAL_API_KEY.

    \b
    Example:
      planproof worker --cluster localhost:7233 --remote origin --slots 2
    """
    from planproof.runner.cluster import serve

    serve(current_repository(), address, remote, slots, allow_plaintext=allow_plaintext, say=print_err)
