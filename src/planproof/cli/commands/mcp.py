"""The `planproof mcp` command."""

from importlib.util import find_spec
from typing import Any

import click

from planproof.cli.flags import options_from, rule_options
from planproof.model.errors import PlanproofError, install_extra


@click.command()
@rule_options
def command(yes: bool, **flags: Any) -> None:
    """Offer next, submit, status and show as MCP tools, over stdio.

    The flags are those of `planproof next`, and the agent cannot change them. No tool approves anything.

    \b
    Example:
      claude mcp add planproof -- planproof mcp
    """
    if not find_spec("mcp"):
        raise PlanproofError(
            "The MCP server is an extra that is not installed.",
            install_extra("mcp"),
        )
    from planproof.mcp.server import make_server

    make_server(options_from(flags), yes=yes).run("stdio")
