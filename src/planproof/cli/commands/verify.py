"""The `planproof verify` command."""

import sys
from pathlib import Path

import click
from msgspec.structs import asdict

from planproof.cli.ui.output import print_err, print_json
from planproof.model.display import counted
from planproof.model.judgement import having
from planproof.operations.verify import Verification, verify_range
from planproof.views.terminal import Formatter


@click.command()
@click.argument("revisions", metavar="[BASE[..HEAD]]", default="HEAD")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def verify_command(revisions: str, as_json: bool) -> None:
    """Run the gates on any change, with no plan and no agent.

    Judges what HEAD has added since it left BASE. With a base alone, uncommitted work is included; with
    nothing, only that is judged. Exits 1 if a gate fails, and otherwise 3 if one flags.

    \b
    Examples:
      planproof verify main..HEAD
      planproof verify main
      planproof verify
    """
    verification = verify_range(Path.cwd(), revisions, lambda text: print_err(f"{text}…"))
    if as_json:
        print_json(_document(verification))
    else:
        click.echo(
            "\n".join([*Formatter(colour=True).gates(verification.proof.gates), "", _verdict(verification)])
        )
    sys.exit(verification.exit_code)


def _document(verification: Verification) -> dict[str, object]:
    proof = verification.proof
    gates = [asdict(gate) | {"findings": [asdict(each) for each in gate.findings]} for gate in proof.gates]
    return {
        "schema": 1,
        "base": verification.base,
        "head": verification.head,
        "gates": gates,
        "red_to_green": proof.red_to_green,
        "flaky": proof.flaky,
    }


def _verdict(verification: Verification) -> str:
    gates = verification.proof.gates
    if failed := having("fail", gates):
        return f"{counted(len(failed), 'gate')} failed."
    if flags := having("flag", gates):
        return f"No gate failed, but somebody should look at {counted(len(flags), 'flag')}."
    unchecked = ", ".join(dict.fromkeys(gate.name for gate in having("unchecked", gates)))
    return f"No gate failed. Not checked: {unchecked}." if unchecked else "Every gate passed."
