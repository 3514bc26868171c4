"""Long chains are read, and a file that a gate could not read keeps that gate from passing."""

import cProfile
import pstats
import re

import pytest
from support.judging import Judge
from support.shop import GOOD, TAX, TEST_CART, TEST_TAX, WRONG_TAX

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Edits
from planproof.gates.old_tests.weakening import Weakening
from planproof.gates.suspicious.gate import suspicious
from planproof.model.limits import Limit
from planproof.steps.verify import subject
from planproof.syntax.blanking import blanked
from planproof.syntax.formatting import same_code
from planproof.syntax.source import why_unreadable
from planproof.workspace.git import repository

LINKS = 1100
CHAINS = {
    "sum": " + ".join(map(str, range(LINKS))),
    "words": " + ".join(['"a"', "x"] * LINKS),
    "calls": "x" + ".step(1)" * LINKS,
    "indexes": "x" + "[0]" * LINKS,
    "comparisons": " | ".join(f"(x == {n})" for n in range(LINKS)),
}
# For each language: a file of source, and a test with two assertions.
FILES = {
    "py": ("a.py", "def f(x):\n    return %s\n", "test_a.py", "def test_a():\n    assert f(1) == %s\n%s\n"),
    "js": (
        "a.js",
        "function f(x) { return %s; }",
        "a.test.js",
        "it('a', () => { expect(f(1)).toBe(%s); %s });",
    ),
    "go": (
        "a.go",
        "package a\nfunc F(x int) int { return %s }\n",
        "a_test.go",
        "package a\nfunc TestA(t *testing.T) {\nassert.Equal(t, F(1), %s)\n%s\n}\n",
    ),
    "rs": (
        "a.rs",
        "fn f(x: i32) -> i32 { %s }",
        "tests/a.rs",
        "#[test]\nfn a() { assert_eq!(f(1), %s); %s }",
    ),
}
SECOND = {
    "py": "    assert g(2) == 5",
    "js": "expect(g(2)).toBe(5);",
    "go": "assert.Equal(t, G(2), 5)",
    "rs": "assert_eq!(g(2), 5);",
}
HUGE = "\n# " + "." * 2_000_000 + "\n"


def changed(path, old, new):
    return ChangedFile(path, old and old.encode(), new and new.encode())


def weakenings(*files):
    edits = Edits(files)
    return list(filter(None, map(Weakening(edits).of, edits.old)))


@pytest.mark.parametrize(
    ("language", "chain"),
    [*(("py", name) for name in CHAINS), ("js", "calls"), ("go", "sum"), ("rs", "calls")],
)
def test_a_long_chain_is_read_like_any_other_code(language, chain):
    (path, code, test_path, test), chain, second = FILES[language], CHAINS[chain], SECOND[language]
    source = changed(path, None, code % chain)
    tests = changed(test_path, test % (chain, second), test % (chain, ""))
    assert [each.name.lower() for each in blanked(path, None, source.new).functions] == ["f"]
    assert suspicious([source, tests]).result == "pass"
    assert "5" in weakenings(tests)[0].text[-5:]
    altered = changed(test_path, test % (chain, ""), test % (re.sub('[01]|"a"', "7", chain, count=1), ""))
    assert weakenings(altered)
    assert not same_code(test_path, altered.old, altered.new)
    assert same_code(path, source.new, source.new.replace(b"1", b" 1", 1))


def test_what_stands_deep_in_a_chain_of_branches_or_callbacks_is_still_seen():
    branches = " else ".join(f"if (x === {n}) {{ y = {n}; }}" for n in range(400))
    assert why_unreadable("a.js", f"function f(x) {{ {branches} }}".encode()) is None
    chain = "it('a', () => start().then((v) => { %s })" + ".then(next)" * 400 + ");"
    (lost,) = weakenings(changed("a.test.js", chain % "expect(v).toBe(7);", chain % ""))
    assert "toBe(7)" in lost.text


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("a.py", HUGE, "over the limit of 2 MB"),
        ("a.py", "A = [" + "1," * 300_000 + "]", "over the limit of 500,000 syntax nodes"),
        ("a.py", "def f(:\n", "a syntax error"),
        ("a.js", "f(() => {" * 80 + "})" * 80, "code nested over 150 levels deep"),
        ("app.js", "f(1);" * 20_000, "vendored or minified"),
        ("vendor/a.js", "f(1);\n" * 10, "vendored"),
        ("a.rb", "puts 1\n", "no grammar for its language"),
    ],
    ids=lambda value: value[:20],
)
def test_one_unread_file_leaves_the_search_for_suspicious_code_unchecked(path, content, reason):
    gate = suspicious([changed("tax.py", None, TAX), changed(path, None, content)])
    assert gate.result == "unchecked"
    assert f"{path} ({reason})" in gate.detail


def test_code_that_moves_between_the_parts_of_a_large_change_is_not_new():
    stub, filler = "def rate():\n    raise NotImplementedError\n", f"TEXT = '{'a' * 300_000}'\n"
    arrives = changed("b.py", None, filler + stub)
    assert suspicious([changed("a.py", filler + stub, filler), arrives]).result == "pass"
    assert suspicious([changed("a.py", None, filler), arrives]).findings[0].file == "b.py"


@pytest.mark.parametrize("renamed", ["", "now_"])
@pytest.mark.parametrize(
    ("path", "case"),
    [
        ("test_a.py", "def test_{0}{1}():\n    assert total([{1}]{2}) == {1}\n"),
        ("src/a.rs", "#[test]\nfn {0}t{1}() {{ assert_eq!(total({1}{2}), {1}); }}\n"),
    ],
    ids=["python", "rust"],
)
def test_the_work_on_edited_tests_grows_with_their_number(path, case, renamed):
    def calls(count):
        old, new = (
            "".join(case.format(a, n, b) for n in range(count)) for a, b in (("", ""), (renamed, ", k=0"))
        )
        file, profile = changed(path, old, new), cProfile.Profile()
        profile.runcall(lambda: (weakenings(file), suspicious([file])))
        return pstats.Stats(profile).total_calls

    calls(2)
    assert calls(90) < 3.5 * calls(30)


@pytest.mark.slow
def test_a_test_file_that_is_too_large_to_parse_proves_nothing_unweakened(shop):
    shop.commit({"tests/test_cart.py": TEST_CART + HUGE})
    weaker = TEST_CART.replace("assert count([]) == 0", "count([])") + HUGE
    judged = Judge(shop)(GOOD | {"tests/test_cart.py": weaker})
    for name in ("suspicious", "old tests", "new tests"):
        assert judged.results[name] == "unchecked", judged
        assert "tests/test_cart.py (over the limit of 2 MB)" in judged[name].detail


@pytest.mark.slow
def test_functions_that_could_not_be_blanked_are_neither_proven_nor_held_against_the_tests(shop):
    idle = TEST_TAX.replace("== 300", "!= 0")
    files = {"shop/tax.py": WRONG_TAX + HUGE, "shop/other.py": TAX, "tests/test_tax.py": idle}
    gate = Judge(shop)(files, tests="required")["new tests"]
    assert gate.result == "unchecked"
    assert "the functions of shop/tax.py could not be blanked" in gate.detail


@pytest.mark.slow
def test_a_frozen_test_in_a_file_that_cannot_be_parsed_is_not_called_unaltered(shop):
    judge, base = Judge(shop), shop.git("rev-parse", "HEAD")
    frozen = judge.change({"tests/test_tax.py": TEST_TAX + HUGE})
    assert judge.step(frozen, stage="red").results["red"] == "unchecked"
    green = judge.change(GOOD | {"tests/test_tax.py": TEST_TAX.replace("==", "<=") + HUGE}, base)
    assert judge.step(green, frozen=frozen, tests="first").results["frozen tests"] == "unchecked"


@pytest.mark.parametrize(
    ("limit", "said"),
    [("FILE_SIZE", "1,500 bytes"), ("CHANGE_SIZE", "1,500 bytes for a whole change")],
)
def test_a_file_over_the_limit_is_not_loaded_and_is_named(shop, monkeypatch, limit, said):
    for module in (repository, subject):
        monkeypatch.setattr(module, limit, Limit(1500, "bytes"))
    judge = Judge(shop, test=None)
    change = judge.change({"big.txt": "a line\n" * 300, "small.txt": "a word\n"})
    judged = judge.step(change)
    for name in ("change", "secrets"):
        assert judged.results[name] == "unchecked"
        assert f"could not read big.txt (over the limit of {said})" in judged[name].detail
    patch = judge.context.workspace.repository.patch(change.base, change.commit)
    assert "+a word" in patch
    assert "+a line" not in patch


@pytest.mark.parametrize(("stage", "gate"), [("red", "red"), ("green", "new tests")])
def test_a_test_in_a_language_with_no_grammar_is_named_and_not_passed(shop, stage, gate):
    shop.commit({"run.sh": 'for t in tests/*.sh; do test ! -e "$t" || sh "$t" || exit 1; done\n'})
    source = {"rate.txt": "7\n"} if stage == "green" else {}
    judged = Judge(shop, test="sh run.sh")({"tests/rate.sh": "grep -q 7 rate.txt\n"} | source, stage=stage)
    assert judged.results[gate] == "unchecked", judged
    assert "tests/rate.sh (no grammar for its language)" in judged[gate].detail
