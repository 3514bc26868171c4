"""What `next` and `submit` print."""

import shlex
from typing import NoReturn

import click

from planproof.cli.ui.output import print_json, say, tell
from planproof.cli.ui.summary import close
from planproof.model.result import RunResult
from planproof.runner.run import Run
from planproof.views.approval import approval
from planproof.views.document import hosted_document


def hand_over(run: Run, result: RunResult, *, as_json: bool) -> NoReturn:
    if as_json:
        print_json(hosted_document(result))
    if result.question:
        tell(approval(run.rules, result))
    if result.work is None:
        close(run.repository.root, run.rules.plan, result, as_json=as_json)
    elif not as_json:
        work = result.work
        answer = " --report -  # with your verdict on stdin" if work.phase == "review" else ""
        say(f"Work in {shlex.quote(work.worktree)}\n\n{work.prompt}")
        say(f"When you are done:\n  planproof submit --work {work.id}{answer}")
    raise click.exceptions.Exit(result.exit_code)
