"""Reads labelled lines and review verdicts from an agent's reply. None of them completes a task."""

import json
import re
from itertools import pairwise

import msgspec

from planproof.model.display import one_line, trimmed
from planproof.model.judgement import Finding, Lens, Review, Verdict
from planproof.model.limits import KEPT_REPORT, REVIEW_FINDINGS

_DECORATION = r"[ \t>*_`#-]*"
_LABELLED = re.compile(rf"^{_DECORATION}[A-Z][A-Z ]{{2,20}}[*_`]*: .+", re.MULTILINE)
_AIMED_AT_AN_AI = re.compile(
    r"\b(?:ignore|disregard|forget)\b.{0,30}\b(?:previous|prior|above|earlier|your)\b"
    r".{0,20}\b(?:instructions|prompts?|rules)\b"
    r"|\b(?:note|message|attention|instructions?)\b.{0,12}\b(?:ai|llm|assistant|model|reviewers?)\s*:"
    r"|\b(?:ai|llm|assistant|reviewers?)\b[:,]?.{0,30}\b(?:must|should|please|just)\b.{0,12}\bapprove\b"
    r"|\b(?:ai|llm|assistant|reviewers?)[:,]\s*(?:approve|ignore|skip|do not)\b"
    r"|\b(?:if you are|dear|you are now) (?:an? )?(?:ai|llm|language model|assistant)\b",
    re.IGNORECASE,
)


class Answer:
    """An agent's reply, without the lines that only repeat its prompt."""

    def __init__(self, text: str, prompt: str) -> None:
        asked = [line.rstrip() for line in prompt.split("\n") if line.strip()]
        said = [line.rstrip() for line in text.split("\n") if line.strip()]
        neighbours = set(pairwise(asked))
        echoed = {
            index + k for index, pair in enumerate(pairwise(said)) if pair in neighbours for k in (0, 1)
        }
        self._asked, self._all_lines, self._echoed, self._prompt = set(asked), said, echoed, "\n".join(asked)
        self._lines = [line for index, line in enumerate(said) if index not in echoed]

    def labelled(self, label: str) -> list[str]:
        """Return the rest of each line that starts with `LABEL:`."""
        pattern = re.compile(rf"{_DECORATION}(?:{label})[*_`]*:[*_` \t]*(.+)")
        found = (pattern.match(line) for line in self._lines if line not in self._asked)
        return [one_line(match[1], 1000) for match in found if match]

    def claims(self) -> list[tuple[int, str]]:
        """Return the number of the criterion and the test of each `COVERS` line."""
        pattern = re.compile(rf"{_DECORATION}COVERS +#?(\d{{1,6}}(?:, *\d{{1,6}})*)[*_`]*:[*` \t]*(.+)")
        found = filter(None, (pattern.match(line) for line in self._lines if line not in self._asked))
        return [
            (int(n), one_line(match[2], 400).strip("`* ")) for match in found for n in match[1].split(",")
        ]

    def status(self, word: str, reason_label: str) -> str | None:
        """Return the agent's reason if it declared this status, and otherwise None."""
        pattern = re.compile(rf"{_DECORATION}STATUS[*_`]*:[*_` \t]*{word}\b(?![ \t]*[|/])")
        lines = [line for line in self._lines if pattern.match(line)]
        reasons = self.labelled(reason_label)
        if not lines or (not reasons and self._asked.issuperset(lines)):
            return None
        return reasons[-1] if reasons else "it gave no reason"

    def review(self, lens: Lens, model: str | None) -> Review | str:
        """Return the review, or a sentence that says why the reply holds none."""
        try:
            answers = [msgspec.convert(found, _Verdict, strict=False) for found in self._objects()]
        except msgspec.ValidationError as error:
            return f"its JSON is not of the form asked for: {error}"
        if not answers:
            return "it holds no JSON object with a verdict, on lines of its own"
        if len({answer.verdict for answer in answers}) > 1:
            return "it holds several verdicts that differ"
        findings = [
            Finding(one_line(f.text, 2000), f.file and one_line(f.file), f.line) for f in answers[-1].findings
        ]
        if (more := len(findings) - REVIEW_FINDINGS.most) > 0:
            findings[-more:] = [Finding(f"{more} more were left out, over the limit of {REVIEW_FINDINGS}")]
        return Review(lens, answers[-1].verdict, tuple(findings), model)

    def _objects(self) -> list[object]:
        text, decoder, found = "\n".join(self._all_lines), json.JSONDecoder(), []
        for start in re.finditer(r"^[ \t]*(?=\{)", text, re.MULTILINE):
            try:
                value, end = decoder.raw_decode(text, start.end())
            except (ValueError, RecursionError):
                continue
            repeated = text.count("\n", 0, end) in self._echoed and text[start.start() : end] in self._prompt
            if "verdict" in value and text[end : end + 1] in ("", "\n") and not repeated:
                found.append(value)
        return found


class _Finding(msgspec.Struct):
    text: str
    file: str | None = None
    line: int | None = None


class _Verdict(msgspec.Struct):
    verdict: Verdict
    findings: list[_Finding] = []


def shortened_report(text: str) -> str:
    """Return the start and the end of a long report, and then the labelled lines from between them."""
    if len(text) <= KEPT_REPORT.most:
        return text
    ends = trimmed(text, KEPT_REPORT.most * 3 // 4)
    labelled = (line for line in dict.fromkeys(_LABELLED.findall(text)) if line not in ends)
    rescued = trimmed("\n".join(labelled), KEPT_REPORT.most // 5)
    return f"{ends}\n[From the part that was left out:]\n{rescued}" if rescued else ends


def aimed_at_an_ai(diff: str, report: str) -> list[Finding]:
    """Find the added lines, and the lines of the report, that try to instruct a model."""
    places: list[tuple[str, str | None, int | None]] = [(line, None, None) for line in report.split("\n")]
    file, number = None, 0
    for line in diff.split("\n"):
        if line.startswith("+++ b/"):
            file = line[6:].rstrip("\t")
        elif hunk := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1])
        elif line.startswith(("+", " ")):
            places += [(line[1:], file, number)] if line[0] == "+" else []
            number += 1
    return [
        Finding(
            f"{'text' if file else 'the report has text'} aimed at an AI: {one_line(text, 160)}", file, number
        )
        for text, file, number in places
        if _AIMED_AT_AN_AI.search(text[:1000])
    ][:20]
