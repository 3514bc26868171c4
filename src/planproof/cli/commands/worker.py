"""The `planproof worker` command."""

import click

from planproof.cli.ui.output import print_err
from planproof.operations.locate import current_repository


@click.command()
@click.option("--cluster", "address", required=True, metavar="ADDRESS", help="The Temporal server.")
@click.option("--remote", required=True, metavar="REMOTE", help="The git remote that code travels through.")
@click.option("--slots", type=click.IntRange(min=1), default=1, metavar="N", help="Steps at a time. [1]")
@click.option("--allow-plaintext", is_flag=True, help="Do without TLS, though the server is not on loopback.")
def command(address: str, remote: str, slots: int, allow_plaintext: bool) -> None:
    """Perform the steps of runs on a cluster, for the repository in this folder and no other.

    Start it in a clone, with the agent and its keys at hand. It runs whatever a coordinator sends, until it
    is interrupted. TLS and API keys come from Temporal's own settings, such as TEMPORAL_API_KEY.

    \b
    Example:
      planproof worker --cluster localhost:7233 --remote origin --slots 2
    """
    from planproof.runner.cluster import serve

    serve(current_repository(), address, remote, slots, allow_plaintext=allow_plaintext, say=print_err)
