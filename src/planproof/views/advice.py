"""Suggests the commands to type next."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from planproof.model.display import printable
from planproof.model.result import RunResult, TaskResult
from planproof.views.consequences import blocked_by


class Advice(NamedTuple):
    command: str
    why: str


def advice(result: RunResult, *, latest: bool = True) -> list[Advice]:
    """Return at least one command. For any run but the latest, the commands name its plan."""
    commands = _Commands(result.plan, latest)
    if result.work:
        return [Advice(commands.on_run("submit", "--work", result.work.id), "once the work is done")]
    if result.sync:
        return advice(result.sync, latest=latest)
    if result.question and any(task.is_feedback for task in result.tasks):  # `show` reads only the files
        return [
            Advice(resume(result), "read the follow-up tasks, and be asked"),
            Advice(commands.on_run("approve"), "or approve them now"),
        ]
    if result.question:
        return [
            Advice(commands.on_plan("show"), "read what will run"),
            Advice(commands.on_run("approve"), "approve the plan"),
            Advice(resume(result), "then start it"),
        ]
    found: list[Advice] = []
    # One task of each kind: the commands for the others differ only by their id.
    if waiting := next((task for task in result.all_tasks if task.status == "waiting"), None):
        found += _for_waiting(waiting, commands)
        found += _leaving_out(result, waiting, commands)
    if failed := next((task for task in result.all_tasks if task.status == "failed"), None):
        found += _for_failed(failed, commands)
        found += _leaving_out(result, failed, commands)
    elif result.state == "failed" and not found:
        mending = Advice(commands.on_plan("reconcile"), "or have an agent add what is missing to the plan")
        return [*_for_run(result, commands, decisions=False), mending]
    skipped = [task for task in result.all_tasks if task.status == "skipped"]
    if in_the_way := next((task for task in skipped if blocked_by(result, task.id)), None):
        found += _for_skipped(in_the_way, blocked_by(result, in_the_way.id)[0], commands)
    found += _for_run(result, commands, decisions=bool(found))
    if skipped and not in_the_way:
        found.append(Advice(commands.on_task("retry", skipped[0].id), "or bring back what was skipped"))
    return found


def with_wait(result: RunResult) -> RunResult:
    """Return the result with flags that keep a resumed run alive for decisions."""
    has_it = result.hosted or "--wait" in result.flags
    return result if has_it else replace(result, flags=(*result.flags, "--wait"))


def resume(result: RunResult, *, without: str = "") -> str:
    flags = (flag for flag in result.flags if flag != without)
    verb = "sync" if result.onto else "next" if result.hosted else "run"
    return _Commands(result.plan, latest=True).on_plan(verb, *flags)


def _resume_whole_plan(result: RunResult) -> str:
    """Resume with no choice of tasks, since the final gate runs only once they are all done."""
    pairs = zip(("", *result.flags), result.flags, strict=False)
    flags = tuple(flag for before, flag in pairs if {before, flag}.isdisjoint(("--only", "--from")))
    return resume(replace(result, flags=flags))


class _Commands(NamedTuple):
    plan: str
    latest: bool

    def on_plan(self, verb: str, *flags: str) -> str:
        path = f"./{self.plan}" if self.plan.startswith("-") else self.plan
        return _shell_command("planproof", verb, path, *flags)

    def on_run(self, verb: str, *words: str) -> str:
        return _shell_command("planproof", verb, *(() if self.latest else ("--plan", self.plan)), *words)

    def on_task(self, verb: str, task: str, *options: str) -> str:
        words = (*options, "--", task) if task.startswith("-") else (task, *options)
        return self.on_run(verb, *words)


def _shell_command(*words: str) -> str:
    return shlex.join(printable(word).replace("\n", " ") for word in words)


def _for_waiting(task: TaskResult, commands: _Commands) -> Iterator[Advice]:
    if task.question and task.question.kind == "manual":
        yield Advice(commands.on_task("approve", task.id), "once you have done it")
    elif task.question and task.question.kind == "preflight":
        yield Advice(commands.on_task("approve", task.id), "if it can go on as it is; else mend that first")
    else:
        yield Advice(commands.on_task("log", task.id), "read the evidence and the diff")
        yield Advice(commands.on_task("approve", task.id), "let it go on")
        yield Advice(commands.on_task("revise", task.id, "-m", "what to change"), "or send it back")


def _for_failed(task: TaskResult, commands: _Commands) -> Iterator[Advice]:
    yield Advice(commands.on_task("log", task.id), "see what was tried")
    yield Advice(commands.on_task("retry", task.id), "start it afresh")
    yield Advice(commands.on_plan("reconcile"), "or have an agent mend the plan")
    if task.candidate not in (None, task.base):
        yield Advice(commands.on_task("accept", task.id, "-m", "why"), "or land it against the gates")


def _leaving_out(result: RunResult, task: TaskResult, commands: _Commands) -> Iterator[Advice]:
    if not result.onto:  # a sync moves every commit
        yield Advice(commands.on_task("skip", task.id), "or leave it out")


def _for_skipped(task: TaskResult, blocked: str, commands: _Commands) -> Iterator[Advice]:
    yield Advice(commands.on_task("retry", task.id), "bring it back, for the tasks that it blocks")
    yield Advice(commands.on_task("skip", blocked), "or leave out what it blocks")


def _for_run(result: RunResult, commands: _Commands, *, decisions: bool) -> Iterator[Advice]:
    if result.state == "running":
        yield Advice(commands.on_run("serve"), "watch it in a browser")
        yield Advice(commands.on_run("stop"), "stop it; `run` resumes")
        return
    if result.onto:
        yield Advice(resume(result), "then go on" if decisions else "go on")
        yield Advice(commands.on_plan("run"), "or give the sync up")
        return
    if result.base_moved:
        yield Advice(commands.on_run("sync"), "move the work onto its base, and prove it again")
    if decisions:
        yield Advice(resume(result), "then go on")
    elif result.branch_moved:
        yield Advice(_resume_whole_plan(result), "prove it again")
    elif result.dry_run and result.state == "done":
        yield Advice(resume(result, without="--dry-run"), "do it for real")
    elif result.state != "done" or any(task.status == "pending" for task in result.tasks):
        yield Advice(resume(result), "go on")
    landed = any(task.commits or task.commit for task in result.tasks)
    if landed or result.state == "done" or (result.state == "failed" and not decisions):
        yield Advice(commands.on_run("report"), "all the evidence, as Markdown")
    if landed and result.state == "done" and not result.on_current_branch:
        yield Advice(_shell_command("git", "merge", result.branch), "take the work")
        yield Advice(commands.on_run("pr"), "or open a pull request")
