"""The `planproof verify` command."""

import json
import os
import sys
from pathlib import Path

import click
from msgspec.structs import asdict

from planproof import __version__
from planproof.cli.ui.output import (
    on_github_actions,
    print_err,
    print_json,
    without_workflow_commands,
    write_file,
)
from planproof.model.display import counted
from planproof.model.judgement import having
from planproof.operations.verify import Verification, verify_range
from planproof.views import ci
from planproof.views.terminal import Formatter


@click.command()
@click.argument("revisions", metavar="[BASE[..HEAD]]", default="HEAD")
@click.option("--staged", is_flag=True, help="Of uncommitted work, only what is staged.")
@click.option(
    "--sarif", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write SARIF there."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def verify_command(revisions: str, staged: bool, sarif: Path | None, as_json: bool) -> None:
    """Run the gates on any change, with no plan and no agent.

    Judges what HEAD has added since it left BASE. With a base alone, uncommitted work is included; with
    nothing, only that is judged. Exits 1 if a gate fails, and otherwise 3 if one flags. On GitHub Actions it
    also annotates the changed lines and writes the job's summary.

    \b
    Examples:
      planproof verify main..HEAD
      planproof verify main --sarif planproof.sarif
      planproof verify --staged
    """
    verification = verify_range(Path.cwd(), revisions, lambda text: print_err(f"{text}…"), staged=staged)
    gates, verdict = verification.proof.gates, _verdict(verification)
    if sarif:
        log = ci.sarif(gates, next(iter(verification.paths), None), __version__)
        write_file(sarif, json.dumps(log, indent=2) + "\n")
    if on_github_actions():
        for annotation in ci.annotations(gates):
            click.echo(annotation, err=as_json)  # the runner reads both streams
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            write_file(Path(summary), ci.job_summary(gates, verdict), "a")
    if as_json:
        print_json(_document(verification))
    else:
        click.echo(without_workflow_commands("\n".join([*Formatter(colour=True).gates(gates), "", verdict])))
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
