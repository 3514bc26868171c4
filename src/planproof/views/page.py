"""A run as one self-contained web page: the HTML report, and what `serve` keeps up to date."""

import base64
import hashlib
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from planproof.model.display import counted
from planproof.model.result import RunResult, TaskResult
from planproof.views import charts, phrases
from planproof.views.advice import advice, resume
from planproof.views.concerns import ABOUT_STATUS, HEADINGS, UNTESTED, concerns, untested
from planproof.views.consequences import blocked_by
from planproof.views.diffs import Diff, changed_since_revision
from planproof.views.phrases import Patches
from planproof.views.terminal import urgent_first

LARGEST_DIFF = 200_000
ALL_DIFFS = 4_000_000
"""Characters. A long run's diffs share this."""


@dataclass(frozen=True)
class LivePage:
    """What the page of `planproof serve` has that a static report does not."""

    script: str
    opened: Collection[str] = ()
    """Ids of the sections that the reader has open. The others' content is left out until they are."""
    cards: Sequence[str] = ()
    """Anchors of the tasks that have a card in the reader's tab. These stay, and keep their order."""
    activity: Mapping[str, str] = field(default_factory=dict)
    running: bool = False
    """Whether a runner is live, to act on a decision."""
    resumes: bool = False
    """Whether a decision starts a runner if there is none."""
    error: str = ""
    """Why the runner that the page started could not work."""
    approval: str = ""
    """What approving the plan would allow."""


def page(result: RunResult, patches: Patches, live: LivePage | None = None, *, latest: bool = True) -> str:
    result = phrases.without_stale_stages(result)
    tasks = (*result.tasks, *(task for task in result.own_tasks if task.status != "pending"))
    diffs = sum(bool(task.candidate) + len(task.history) for task in tasks)
    share = LARGEST_DIFF if live else min(LARGEST_DIFF, ALL_DIFFS // (diffs or 1))
    patches = cache(patches)
    template = _templates().get_template("page.html")
    return template.render(
        run=result,
        tasks=tasks,
        by_id={task.id: task for task in result.all_tasks},
        cards=_cards(tasks, live.cards if live else ()),
        blocked_by=partial(blocked_by, result),
        concerns=concerns(result),
        untested=UNTESTED if untested(result) else "",
        advice=advice(result, latest=latest),
        resume=resume(result),
        graph=charts.graph(result.tasks),
        timeline=charts.timeline(tasks, time.time()),
        diff_of=lambda base, commit: Diff(patches(base, commit) if base and commit else ""),
        since_revision=partial(changed_since_revision, patches=patches),
        share=share,
        latest=latest,
        live=live,
        style=Markup(_style()),
        script=Markup(live.script if live else ""),
        policy=content_policy(live.script if live else None),
    )


def _cards(tasks: Sequence[TaskResult], shown: Sequence[str]) -> list[TaskResult]:
    """Return the tasks that have a card. A new one goes last, so that it takes no other's place."""
    by_anchor = {anchor(task): task for task in tasks}
    needing = (anchor(task) for status in ("waiting", "failed") for task in tasks if task.status == status)
    return [by_anchor[name] for name in dict.fromkeys((*shown, *needing)) if name in by_anchor]


def content_policy(script: str | None) -> str:
    """Return a Content-Security-Policy that allows only the page's own style and script."""
    allowed = ["default-src 'none'", "base-uri 'none'", "form-action 'none'", "img-src data:"]
    allowed.append(f"style-src {_hash(_style())}")
    if script:
        allowed += [f"script-src {_hash(script)}", "connect-src 'self'"]
    return "; ".join(allowed)


def anchor(task: TaskResult | str) -> str:
    """Return a name for a task that is safe in a URL or an element's id, whatever its own id holds."""
    id = task if isinstance(task, str) else task.id
    return "t" + hashlib.sha256(id.encode(errors="backslashreplace")).hexdigest()[:10]


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _style() -> str:
    return files("planproof.views").joinpath("templates", "page.css").read_text(encoding="utf-8")


def _sanitized(value: Any) -> Any:
    return value if isinstance(value, Markup | int | float) else phrases.sanitized(str(value))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("planproof.views"),
        autoescape=True,
        finalize=_sanitized,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(phrases=phrases, counted=counted, Diff=Diff)
    templates.globals.update(HEADINGS=HEADINGS, ABOUT_STATUS=ABOUT_STATUS, GRAPH_WIDTH=charts.WIDTH)
    templates.filters.update(
        anchor=anchor, line=phrases.safe_line, block=phrases.safe_block, urgent_first=urgent_first
    )
    return templates
