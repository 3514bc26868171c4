import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.complaints import new_complaints

EDITED = ChangedFile("src/a.ts", b"one\ntwo\n", b"zero\none\ntwo\n")
ADDED = ChangedFile("src/new.ts", None, b"one\n")
FORMATS = {
    "mypy": "{path}:{line}: error: {message}  [misc]\n",
    "tsc": "{path}({line},5): error TS2322: {message}\n",
    "tsc in pnpm": "packages/web typecheck: {path}({line},5): error TS2322: {message}\n",
    "ruff": "F401 {message}\n --> {path}:{line}:8\n  |\n{line} | import b.c\n  |        ^^^\nhelp: x\n\n",
    "clippy": "error: {message}\n  --> {path}:{line}:9\n   |\n\n",
    "eslint": "\n{path}\n  {line}:7  error  {message}  no-unused-vars\n",
    "eslint in turbo": "web:lint: \nweb:lint: {path}\nweb:lint:   {line}:7  error  {message}  eqeqeq\n",
    "biome": "{path}:{line}:1 lint/a ━━━━\n\n  × {message}\n  \n  > {line} │ a.b(1,2);\n",
    "maven": "[ERROR] {path}:[{line},3] {message}\n",
}


def output(form, *complaints):
    lines = (form.format(path=path, line=line, message=message) for path, line, message in complaints)
    return "".join(lines) + f"Found {len(complaints)} errors.\n"


def certain(before, after, *files):
    return new_complaints(before, after, files or (EDITED, ADDED)).certain


OLD = ("src/a.ts", 1, "'x' is unused")
MOVED = ("src/a.ts", 2, "'x' is unused")


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(
    ("after", "blamed"),
    [
        ([MOVED], []),
        ([("src/a.ts", 1, "'renamed' is unused")], []),
        ([("src/new.ts", 1, "'x' is unused")], []),
        ([MOVED, ("src/new.ts", 1, "'x' is unused")], ["src/new.ts"]),
        ([("src/a.ts", 1, "wrong type")], ["wrong type"]),
        ([MOVED, ("src/caller.ts", 9, "wrong type")], ["src/caller.ts"]),
        ([("src/other.ts", 9, "was hidden"), ("src/a.ts", 3, "was hidden")], []),
    ],
    ids=["shifted", "reworded", "moved", "one more", "swapped", "in a caller", "revealed"],
)
def test_only_what_the_change_caused_is_blamed(form, after, blamed):
    found = certain(output(form, OLD), output(form, *after))
    assert len(found) == len(blamed), found
    assert all(word in text for word, text in zip(blamed, found, strict=True))


@pytest.mark.parametrize("form", ["Would reformat: {}\n", "[warn] {}\n", "{}\n", "{}:# TODO\n"])
def test_a_file_that_a_formatter_newly_names_is_blamed(form):
    before = form.format("src/old.ts")
    assert certain(before, before + form.format("src/new.ts")) == [form.format("src/new.ts").strip()]


@pytest.mark.parametrize(
    "line",
    [
        "Checking {}\n",
        "No syntax errors detected in {}\n",
        "{}:1:1 lint/a ━━━━\n\n  ! Only a warning\n",
        "{}:1: note: See the manual\n",
        "{}\n  1:1  warning  Unexpected any  no-any\n",
        "{}(1,1): error TS2307: Cannot find module 'core'\n",
    ],
)
def test_progress_warnings_and_what_the_set_up_lacks_are_not_blamed(line):
    before = line.format("src/old.ts") + "src/old.ts:4: error: wrong\n"
    assert certain(before, before + line.format("src/new.ts")) == []


def test_in_a_shortened_output_only_new_code_is_blamed():
    before = "src/old.ts:4: error: wrong\n[… 9 characters left out …]\n"
    found = new_complaints(before, f"{before}src/far.ts:1: error: a\nsrc/new.ts:1: error: b\n", [ADDED])
    assert found == (["src/new.ts:1: error: b"], ["src/far.ts:1: error: a"])
