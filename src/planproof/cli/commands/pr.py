"""The `planproof pr` command."""

from collections.abc import Iterator

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import at_terminal, choose, print_err, print_out
from planproof.model.display import counted
from planproof.model.forge import NoForgeError
from planproof.operations.feedback import take_feedback
from planproof.operations.pull_request import (
    Destination,
    Proposal,
    destination,
    propose,
    publish,
    push,
    written_by_people,
)
from planproof.runner.run import Run
from planproof.runner.session import Session
from planproof.views.markdown import LARGEST, markdown
from planproof.views.markdown_text import title
from planproof.views.plan import describe_tasks
from planproof.views.summary import next_commands


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Push without asking.")
@click.option(
    "--feedback", is_flag=True, help="Push nothing: make tasks of review threads and failed checks."
)
@click.option("--remote", metavar="NAME", help="Where to push. [default: as git would, or origin]")
@click.option(
    "--base", metavar="BRANCH", help="What a new pull request merges into. [default: the run's base]"
)
@click.option("--new", is_flag=True, help="Open another pull request, although the last was closed.")
@plan_option
def pr_command(
    yes: bool, feedback: bool, remote: str | None, base: str | None, new: bool, plan: str | None
) -> None:
    """Push the run's branch, and open or update its pull request.

    It goes through gh or glab, with their login. With neither, it pushes and says where the body is. A run
    that is unfinished or has open flags makes a draft.

    \b
    Examples:
      planproof pr
      planproof pr --feedback

    Exits 2 if it is refused, and 3 if it has not had your consent to push.
    """
    with Run.to_decide(plan) as run, destination(run, remote, base) as to:
        if feedback:
            _feedback(run, to)
        else:
            _deliver(run, to, base, yes=yes, new=new)


def _deliver(run: Run, to: Destination, base: str | None, *, yes: bool, new: bool) -> None:
    result = run.result()
    proposal = propose(run, result, to, base, new=new)
    forge, pull = proposal.forge, proposal.pull
    if pull and pull.state == "merged":
        print_out(f"{pull.url} has been merged, and there is nothing new.")
        return
    print_err("\n".join(_intentions(proposal)))
    if not (yes or (at_terminal() and choose("Go ahead?", ["yes: push it", "no: change nothing"]) == 0)):
        print_err("Nothing was pushed. To go ahead without being asked, give --yes.")
        raise click.exceptions.Exit(3)
    room = LARGEST - len(written_by_people(pull).encode())
    report = markdown(result, run.rules.plan, run.repository.patch, titled=False, largest=room)
    file = push(proposal, report)
    print_out(f"{proposal.branch} is at {proposal.tip[:7]} on {to.remote.name}.")
    if isinstance(forge, NoForgeError):
        print_out(f"No pull request was opened. {forge}\nIts body is in {file}")
    else:
        published = publish(proposal, forge, title(result.title or result.tasks[0].title), report)
        print_out(f"{'Updated' if pull else 'Opened'} {published.url}")


def _intentions(proposal: Proposal) -> Iterator[str]:
    if proposal.remote_tip != proposal.tip:
        yield f"Push {proposal.branch} ({proposal.tip[:7]}) to {proposal.to.remote.name}."
    yield from proposal.notes
    if proposal.pull:
        yield f"Update the report in {proposal.pull.url}"
    elif not isinstance(proposal.forge, NoForgeError):
        yield f"Open a pull request into {proposal.base} of {proposal.forge.project}."
    if proposal.draft_because:
        yield f"The work is a draft: {proposal.draft_because}."


def _feedback(run: Run, to: Destination) -> None:
    with Session(run.repository, run.rules.plan.path) as session:
        url, added, taken_before = take_feedback(session, to.forge())
        result = session.result()
    earlier = f" {counted(taken_before, 'item')} had been taken before." if taken_before else ""
    if not added:
        print_out(f"{url} has no new unresolved thread or failed check.{earlier}")
        return
    print_out(f"{url} gives {counted(len(added), 'follow-up task')}.{earlier}\n\n{describe_tasks(added)}")
    print_out("\n".join(["", "Next", *(f"  {each}" for each in next_commands(result, latest=run.latest))]))
