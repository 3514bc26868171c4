"""What `next` and `submit` print."""

import shlex
from typing import NoReturn

import click

from planproof.cli.ui.output import print_err, print_json, print_out
from planproof.cli.ui.summary import print_summary
from planproof.model.result import RunResult
from planproof.runner.run import Run
from planproof.views.approval import approval
from planproof.views.json_output import hosted_document


def print_work_and_exit(run: Run, result: RunResult, *, as_json: bool) -> NoReturn:
    if as_json:
        print_json(hosted_document(result))
    if result.question:
        print_err(approval(run.rules, result))
    if result.work is None:
        print_summary(run.repository.root, run.rules.plan, result, as_json=as_json)
    elif not as_json:
        work = result.work
        answer = " --report -  # with your verdict on stdin" if work.phase == "review" else ""
        print_out(f"Work in {shlex.quote(work.worktree)}\n\n{work.prompt}")
        print_out(f"When you are done:\n  planproof submit --work {work.id}{answer}")
    raise click.exceptions.Exit(result.exit_code)
