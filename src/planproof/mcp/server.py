"""The MCP tools. None of them can make a decision that is the user's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from planproof import __version__
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.limits import REQUEST
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.result import Observer
from planproof.operations.planning import write_plan
from planproof.operations.plans import checked, find_plan
from planproof.operations.reconcile import reconcile
from planproof.runner import hosting
from planproof.runner.paths import current_repository
from planproof.runner.run import Run
from planproof.text.secrets import mask
from planproof.views.json_output import hosted_document, run_document
from planproof.views.plan import plan_document
from planproof.views.planning import planning_document, reconciled_document

Document = dict[str, Any]

_INSTRUCTIONS = """\
Carries out a plan, with you as the agent. Call `next`, do what `work.prompt` says in the folder
`work.worktree`, then call `submit`, whose answer holds the work that follows. When `work` is null, tell the
user `state`, `reason` and the commands under `next`. Approvals are the user's to give, in a terminal."""


@contextmanager
def _answering(*arguments: str | None) -> Iterator[None]:
    """Refuse a request that is too large, and turn our errors into ones that the agent is shown."""
    try:
        size = sum(len(each.encode(errors="replace")) for each in arguments if each)
        REQUEST.check(size, "The request", "Call the tool again with shorter arguments.")
        yield
    except (PlanproofError, OSError) as error:
        raise ToolError(trimmed(mask(str(error)))) from error


def make_server(options: Options, *, yes: bool) -> MCPServer:
    """Build the server. The options come from the user's command line, and no tool can change them."""
    repository = current_repository()
    server: MCPServer = MCPServer(
        "planproof", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    root, reading = repository.root, ToolAnnotations(read_only_hint=True)

    def load(plan: str | None) -> Plan:
        return find_plan(root, plan or hosting.plan_in_hand(repository), options, cwd=root)

    def inside(path: str) -> str:
        if not (root / path).resolve().is_relative_to(root):
            raise PlanproofError(f"{path} is outside the repository.", "Name a file inside it.")
        return str(root / path)

    @server.tool(name="next", annotations=ToolAnnotations(idempotent_hint=True))
    def next_work(plan: str | None = None) -> Document:
        """Get the next piece of work. Asking again gives the same. `plan` is a path, found if left out."""
        with _answering(plan):
            return hosted_document(
                hosting.next_work(repository, load(plan), options, yes=yes, observer=Observer())
            )

    @server.tool(annotations=ToolAnnotations(idempotent_hint=True))
    def submit(work: str, report: str = "", detach: bool = False, plan: str | None = None) -> Document:
        """Have the work with this id judged, and get what follows.

        `report` is your report, or your verdict in a review. With `detach` this returns at once, and `next`
        waits for the result: use it for a slow suite.
        """
        with _answering(work, report, plan), Run.find(plan, cwd=root) as run:
            if detach:
                return hosted_document(hosting.submit_detached(run, work, report))
            return hosted_document(hosting.submit(run, work, report, Observer()))

    @server.tool(annotations=reading)
    def status(plan: str | None = None) -> Document:
        """Where the run stands: each task with its gates, and what needs the user."""
        with _answering(plan), Run.find(plan, cwd=root) as run:
            return run_document(run.result(), latest=run.latest)

    @server.tool(annotations=reading)
    def show(plan: str | None = None) -> Document:
        """What was understood of a plan: its tasks, their scope and order, and warnings. Runs nothing."""
        with _answering(plan):
            return plan_document(checked(root, load(plan)))

    @server.tool(name="plan")
    def new_plan(goal: str = "", source: str | None = None, output: str = "plan.md") -> Document:
        """Have an agent write a plan to the new file `output`, for `goal` or the file `source`."""
        with _answering(goal, source, output):
            paths = [inside(path) if path else None for path in (source, output)]
            return planning_document(write_plan(goal, paths[0], paths[1], options, Observer()))

    @server.tool(name="reconcile")
    def reconcile_plan(plan: str | None = None) -> Document:
        """Have an agent rewrite the tasks that have failed, are blocked or have drifted. Approves nothing."""
        with _answering(plan):
            return reconciled_document(list(reconcile(plan, options, Observer(), yes=yes)))

    return server
