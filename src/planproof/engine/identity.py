"""Decides whether a plan is an edited version of an earlier one, and which of its tasks are the same.

A task is the same if it says the same thing. Its id may change and its title may be reworded. The answer is
recorded in an event, so these rules can change without altering how a journal folds.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from planproof.engine.state import State
from planproof.model.content import content_digest, content_words, count_boxes, title_words
from planproof.model.display import one_line
from planproof.model.options import IfChanged
from planproof.model.plan import Plan, Task

_TELLING_WORDS = 8
"""A text of this many words says what the task is, whatever its title."""
_SIMILAR, _VERY_SIMILAR = 0.5, 0.8

_Verdict = Literal["same", "unclear", "different"]


def title_of(task: Task) -> str:
    return one_line(task.title)


class Version(NamedTuple):
    """One version of a task."""

    id: str
    title: str
    content: str
    """The digest of what it says. Empty if it is only a title."""
    finished: bool = False
    task: Task | None = None
    """None where only a commit's trailer is left of it."""

    @classmethod
    def of(cls, task: Task, *, finished: bool = False) -> "Version":
        return cls(task.id, task.title, content_digest(task), finished, task)


class EarlierPlan(NamedTuple):
    tasks: Sequence[Version]
    same_name: bool = True
    same_title: bool = True
    same_context: bool = True
    """Whether the text that the tasks share, such as a design, is much as it was."""


@dataclass
class Match:
    same_plan: bool = False
    pairs: dict[str, int] = field(default_factory=dict)
    """For each task that was there before, its place among the earlier tasks."""
    doubts: dict[str, str] = field(default_factory=dict)
    """For each task that may or may not be a finished one, the reason. Empty once a person has answered."""


def match_run(state: State, plan: Plan, answer: IfChanged | None) -> tuple[Match, dict[str, str]]:
    """Compare a plan with the one that the run has pinned. Also returns each old task's new id."""
    before = state.rules.plan.as_written()
    if (before.digest, before.name) == (plan.digest, plan.name) and _names(before) == _names(plan):
        return Match(same_plan=True), {task.id: task.id for task in plan.tasks}
    units = ((task, state.by_task[task.id]) for task in before.tasks if task.listed)
    old = [Version.of(task, finished=unit.touched and unit.status == "done") for task, unit in units]
    same_context = is_same_context(before.context, plan.context)
    earlier = EarlierPlan(old, before.name == plan.name, before.title == plan.title, same_context)
    found = match(earlier, plan.tasks, answer)
    new_ids = {old[place].id: id for id, place in found.pairs.items()}
    own = {task.id for task in plan.tasks if not task.listed and found.same_plan}
    return found, new_ids | {task.id: task.id for task in before.tasks if not task.listed and task.id in own}


def is_same_context(old: str, new: str) -> bool:
    """Whether half of the shorter text's longer words are in the other. A few words tell nothing."""
    before, after = ({word for word in title_words(text) if len(word) > 3} for text in (old, new))
    fewer = min(len(before), len(after))
    return fewer < _TELLING_WORDS or len(before & after) >= _SIMILAR * fewer


def _names(plan: Plan) -> list[tuple[str, str]]:
    return [(task.id, task.title) for task in plan.tasks]


def match(earlier: EarlierPlan, tasks: Sequence[Task], answer: IfChanged | None) -> Match:
    """Pair the tasks with earlier ones. `answer` settles what is unclear, which otherwise stays unpaired."""
    if not earlier.same_name:
        return Match()
    matcher = _Matcher(earlier, tasks)
    matcher.pair_identical()
    # Under another title, only identical tasks show that it is the same plan.
    if earlier.same_title or matcher.pairs:
        matcher.pair_retitled()
        matcher.pair_edited()
    is_edited_plan = earlier.same_title and (bool(matcher.doubts) or matcher.has_grown_task)
    matcher.doubt_what_lost_its_context()
    pairs = {id: place for id, place in matcher.pairs.items() if answer == "keep" or id not in matcher.doubts}
    if not earlier.same_title and matcher.is_mostly_new and matcher.doubts and answer != "keep":
        pairs = {}
    return Match(bool(pairs) or is_edited_plan, pairs, {} if answer else matcher.doubts)


class _Matcher:
    def __init__(self, earlier: EarlierPlan, tasks: Sequence[Task]) -> None:
        self._same_title, self._same_context = earlier.same_title, earlier.same_context
        self._old = earlier.tasks
        self._new = [Version.of(task) for task in tasks if task.listed]
        self._ticked = {task.id for task in tasks if task.status == "done"}
        versions = (self._old, self._new)
        self._shared = {
            text for side in versions for text, n in Counter(v.content for v in side).items() if n > 1
        }
        self.pairs: dict[str, int] = {}
        self.doubts: dict[str, str] = {}
        self.has_grown_task = False
        """Whether a finished task has gained a checkbox, which is plainly more work in the same plan."""

    def pair_identical(self) -> None:
        self._pair(lambda each: (title_words(each.title), each.content), in_order=True)
        self._pair(lambda each: (each.id, title_words(each.title), each.content))

    def pair_retitled(self) -> None:
        why = "its title has changed"
        self._pair(lambda each: (each.id, each.content), self._judge_title, why)
        self._pair(lambda each: each.content or object(), self._judge_title, why)

    def pair_edited(self) -> None:
        why = "its text has changed"
        self._pair(lambda each: (each.id, title_words(each.title)), self._judge_text, why)
        self._pair(lambda each: title_words(each.title), self._judge_text, why)

    def _pair(
        self,
        key: Callable[[Version], Hashable],
        judge: Callable[[Version, Version], _Verdict] = lambda old, new: "same",
        why: str = "",
        *,
        in_order: bool = False,
    ) -> None:
        """Pair those left that have one key. Several pair only `in_order`, and if they are as many."""
        taken = set(self.pairs.values())
        groups: defaultdict[Hashable, tuple[list[int], list[Version]]] = defaultdict(lambda: ([], []))
        for place, old in enumerate(self._old):
            if place not in taken:
                groups[key(old)][0].append(place)
        for new in self._new:
            if new.id not in self.pairs:
                groups[key(new)][1].append(new)
        for places, news in groups.values():
            if len(places) == len(news) and (in_order or len(news) == 1):
                for place, new in zip(places, news, strict=True):
                    self._record(place, new, judge(self._old[place], new), why)

    def _record(self, place: int, new: Version, verdict: _Verdict, why: str) -> None:
        if verdict == "same" or (verdict == "unclear" and self._old[place].finished):
            self.pairs[new.id] = place
            if verdict == "unclear":
                self._doubt(new, why)

    def _doubt(self, new: Version, why: str) -> None:
        if self._old[self.pairs[new.id]].finished and new.id not in self._ticked:
            self.doubts.setdefault(new.id, why)

    def _judge_title(self, old: Version, new: Version) -> _Verdict:
        """Judge two versions with one text. The less that text tells, the more alike the titles must be."""
        assert new.task
        before, after = set(title_words(old.title)), set(title_words(new.title))
        if all(any(map(str.isdigit, word)) for word in before ^ after) and not before <= after:
            return "different"  # the next of a series
        likeness = SequenceMatcher(None, old.title.casefold(), new.title.casefold()).ratio()
        if not new.content:
            is_minor = _stems(before) == _stems(after)
            is_near = before <= after or after <= before or likeness >= _VERY_SIMILAR
            return "same" if is_minor else "unclear" if is_near else "different"
        if before <= after or after <= before or likeness >= _VERY_SIMILAR:
            return "same"
        is_telling = len(content_words(new.task)) >= _TELLING_WORDS
        if new.content not in self._shared and (is_telling or (likeness >= _SIMILAR and old.id == new.id)):
            return "same"
        return "unclear" if old.id == new.id or likeness >= _SIMILAR else "different"

    def _judge_text(self, old: Version, new: Version) -> _Verdict:
        """Judge two versions with one title. Unfinished work starts over anyway if its text has changed."""
        assert new.task
        if old.task is None:
            return "unclear"
        if old.task.files and new.task.files and set(old.task.files).isdisjoint(new.task.files):
            return "same" if old.id == new.id and not old.finished else "different"
        if not old.finished or new.id in self._ticked:
            return "same"
        before, after = Counter(content_words(old.task)), Counter(content_words(new.task))
        is_near = (before & after).total() >= 0.75 * min(before.total(), after.total())
        if is_near and count_boxes(new.task.text) > count_boxes(old.task.text):
            self.has_grown_task = True
            return "different"
        return "unclear" if is_near else "different"

    @property
    def is_mostly_new(self) -> bool:
        """Whether too little is left of the earlier plan to tell it from another that shares a chore."""
        kept = [self._old[place] for place in self.pairs.values()]
        return 2 * len(kept) <= len(self._old) or (
            len(kept) == 1 and (not kept[0].content or self._new[1:] != [])
        )

    def doubt_what_lost_its_context(self) -> None:
        """Doubt chores like "Update the docs", which mean something else after other work."""
        taken, titles = set(self.pairs.values()), {title_words(each.title) for each in self._new}
        is_new_plan = not self._same_title and self.is_mostly_new
        why = "the plan has another title, and little else is as it was" if is_new_plan else ""
        if not self._same_context:
            why = why or "the text that the plan gives to every task has been rewritten"
        follows_new_work = False
        for new in self._new:
            if (place := self.pairs.get(new.id)) is None:
                follows_new_work = True
                continue
            before = self._old[place - 1] if place and place - 1 not in taken else None
            if follows_new_work and before and before.finished and title_words(before.title) not in titles:
                why = why or "the finished work before it has been replaced by new work"
            if why:
                self._doubt(new, why)
            follows_new_work = False


def _stems(words: set[str]) -> set[str]:
    return {word.removesuffix("s") for word in words if word.isalnum()} - {"a", "an", "the"}
