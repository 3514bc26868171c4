"""The `planproof report` command."""

from pathlib import Path

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import print_err
from planproof.model.errors import PlanproofError
from planproof.runner.run import Run


@click.command()
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write one self-contained page instead, with the diffs.",
)
@plan_option
def command(html: Path | None, plan: str | None) -> None:
    """Write up the run as Markdown, fit for a pull request's body.

    What is flagged, overridden or unchecked comes first.

    \b
    Examples:
      planproof report | gh pr create --title "Discounts" --body-file -
      planproof report --html report.html
    """
    with Run.find(plan) as run:
        if html is None:
            from planproof.views.markdown import markdown

            click.echo(markdown(run.result()), nl=False)
            return
        from planproof.views.page import page

        text = page(run.result(), run.repository.patch, latest=run.latest)
    try:
        html.write_text(text, encoding="utf-8")
    except OSError as error:
        mend = "Name a file in a folder that exists and that you may write to."
        raise PlanproofError(f"Cannot write {html}: {error.strerror}.", mend) from None
    print_err(f"Wrote {html}")
