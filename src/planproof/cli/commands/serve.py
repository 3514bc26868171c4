"""The `planproof serve` command."""

from importlib.util import find_spec

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import print_err, print_out
from planproof.model.errors import PlanproofError, install_extra
from planproof.runner.run import Run


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free port]"
)
@plan_option
def command(port: int, plan: str | None) -> None:
    """Watch the run in a browser, and approve, revise, skip or retry its tasks there.

    Prints an address on 127.0.0.1. The token in it lets whoever has it decide for you.

    \b
    Examples:
      planproof run plan.md --wait    # in one terminal
      planproof serve                 # in another
      planproof serve --port 8700
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise PlanproofError(
            "`planproof serve` needs the `web` extra.",
            f"{install_extra('web')} Or write the page once, with `planproof report --html report.html`.",
        )
    from planproof.web.server import Server

    with Run.find(plan) as run, Server(run, port) as server:
        print_out(server.url)
        print_err("Open that in a browser. Ctrl-C ends the page, and leaves the run alone.")
        server.serve()
