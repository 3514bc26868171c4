"""The `planproof clean` command."""

import click

from planproof.cli.ui.output import print_out
from planproof.model.display import counted
from planproof.operations.clean import clean
from planproof.operations.locate import current_repository


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help="Also delete the journal, the logs and every saved attempt."
)
def command(everything: bool) -> None:
    """Remove the worktrees that runs have left, after saving any work in them.

    Branches are never touched, and a run can be resumed afterwards.

    \b
    Examples:
      planproof clean
      planproof clean --all
    """
    cleaned = clean(current_repository(), everything=everything)
    print_out(f"Removed {counted(cleaned.worktrees, 'worktree')}.")
    if cleaned.busy:
        print_out(f"Left {counted(cleaned.busy, 'worktree')} in use.")
    if everything:
        print_out(f"Deleted the journal and {counted(cleaned.refs, 'ref')}. The commits remain.")
    else:
        print_out("The journal and the saved attempts stay; `planproof clean --all` deletes those too.")
