"""The `planproof init` command."""

from pathlib import Path

import click

from planproof.cli.ui.output import print_out
from planproof.operations import init
from planproof.operations.locate import current_repository


@click.command()
@click.option("--skill", is_flag=True, help="Install the Agent Skill, in place of the config and the plan.")
def command(skill: bool) -> None:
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
        print_out('\nNext, tell your agent: "Carry out plan.md with Planproof."')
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


def _write_config(root: Path) -> None:
    if existing := init.existing_config(root):
        print_out(f"Kept the settings in {existing}.")
        return
    projects = init.write_config(root)
    print_out(
        f"Wrote {init.CONFIG_NAME}"
        + (", with:" if projects else ". No project was detected: set `test` in it.")
    )
    for project in projects:
        place = "" if project.dir == "." else f"  (in {project.dir})"
        for kind, commands in (("setup", project.setup), ("check", project.checks), ("test", [project.test])):
            for each in filter(None, commands):
                print_out(f"  {kind:<7}{each}{place}")
