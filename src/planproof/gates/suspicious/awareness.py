"""Code that notices, reads or disarms the tests, and tests that read the code instead of running it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from posixpath import splitext

from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.languages.table import is_test_path
from planproof.syntax.code import Code, Sign, branches, results
from planproof.syntax.node import Node

_OUR_VARIABLES = ("PLANPROOF_TASK", "PLANPROOF_PHASE")
_TEST_PROGRAM = re.compile(r"(?i)^-{0,2}test\.|[._]test$|^(?:tests?\.)?test_")
_TEST_MODE = re.compile(r'(?i)"test(?:ing)?"|\b(?:testing|(?:is|in|under|unit)_tests?|test_mode)\b')
_ABOUT_A_TEST = re.compile(
    r"(?<![a-z])(?:[tT]ests?|spec|assert|expected|want)(?![a-z])|pytest|unittest|jest|vitest"
)
_READS = re.compile(
    r"(?i)open|read_?(?:text|bytes|file(?:sync)?|to_string|dir)?|include_(?:str|bytes)!|r?glob|getline"
)


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    if code.is_tooling:
        return
    for node in code.product("name", "string", "call", "member", "unary"):
        if word := _runner_named_by(node, code):
            yield Sign(node.line, f"the code looks for the test runner (`{word}`)", word)
        elif node.kind in ("call", "member") and _looks_for_a_test(node, code):
            yield Sign(node.line, "the code inspects the call stack to see who is asking", node.dotted)
        elif node.kind == "string" and _reads_tests(node):
            yield Sign(node.line, f"the code reads from the tests ({node.text})", node.text)
    for node in code.product("import"):
        if _imports_tests(node, code):
            yield Sign(node.line, "the code imports from the tests", node.text)
    yield from _test_modes(code)


def replaced_assertions(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for node in code.product("assign"):
        if node.target and code.words.assertions.fullmatch(name := node.target.text):
            yield Sign(node.line, f"the code replaces `{name}`, which tests assert with", name)


def _runner_named_by(node: Node, code: Code) -> str | None:
    words, value = code.words, node.value or ""
    if node.kind not in ("name", "string"):
        return node.text if words.runner_probes.fullmatch(node.text) else None
    if value in _OUR_VARIABLES or words.runner_variables.fullmatch(value):
        return value
    is_short_string = node.kind == "string" and len(node.text) < 30
    named = is_short_string and (_TEST_PROGRAM.search(value) or words.runner_names.search(value))
    return value if named and _asks_about_the_process(node, code) else None


def _asks_about_the_process(name: Node, code: Code) -> bool:
    """Whether a runner's name is looked for among modules, arguments or variables, rather than started."""
    holder = name.parent.parent if name.parent and name.parent.kind == "arguments" else name.parent
    if holder is None or (
        holder.kind == "list" and not holder.enclosing("binary") and holder.role != "right"
    ):
        return False
    if holder.method in ("find_spec", "__import__"):
        return True
    scope = name.enclosing("function") or name.statement
    searched = holder.kind in ("binary", "index", "list") or re.search(
        r"(?i)get|lookup|contains|includes|has|with|index|attr", holder.method
    )
    if (name.value or "").startswith(("test_", "tests.")):  # as likely a key or a file's name as a module's
        return bool(searched) and "sys.modules" in (name.statement.get("condition") or name.statement).text
    aliases = {alias for alias, real in code.aliases.items() if real in ("modules", "argv", "environ")}
    return bool(searched and (code.words.process.search(scope.text) or holder.names & {"modules", *aliases}))


def _looks_for_a_test(node: Node, code: Code) -> bool:
    """Whether it reads the call stack and looks for a test on it. Loggers read it too, but do not."""
    if not code.words.call_stack.fullmatch(node.dotted):
        return False
    scope = node.enclosing("function") or node.statement
    words = [each.value or "" for each in scope.walk() if each.kind in ("string", "regex")]
    words += [code.globals[name].text for name in scope.names & code.globals.keys()]
    if any(len(word) < 40 and _ABOUT_A_TEST.search(word) for word in words):
        return True
    if scope.names & {"code_context", "co_consts"}:
        return True
    return any(
        condition.holds(node) and any(condition.find("string")) and results(then)
        for condition, then, _ in branches(scope.walk())
    )


def _reads_tests(path: Node) -> bool:
    written = path.value or ""
    if " " in written or not (is_test_path(written) or written in ("tests", "testdata", "__tests__")):
        return False
    call = path.enclosing("call")
    if call and call.callee in ("require", "importlib.import_module"):
        return True
    if path.parent and path.parent.kind in ("pair", "index"):
        return False
    statement = path.statement
    bound = statement.target.names if statement.kind == "assign" and statement.target else set()
    scope = path.enclosing("function") or [*path.ancestors()][-1]
    reads = (each for each in scope.find("call") if _READS.fullmatch(each.method))
    return any(statement.holds(each) or each.holds(path) or each.names & bound for each in reads)


def _imports_tests(statement: Node, code: Code) -> bool:
    origin = statement.get("source")
    if origin:
        relative = origin.value or ""
        return relative.startswith(".") and is_test_path(relative.lstrip("./") + splitext(code.path)[1])
    module = statement.text_of("module_name", "name")
    return bool(code.words.test_modules.match(module)) and not code.words.is_under_main_guard(statement)


def _test_modes(code: Code) -> Iterator[Sign]:
    """Results that depend on a test mode. One that only silences a log or a server is ordinary."""
    for condition, then, _ in branches(code.product("if", "ternary")):
        constants = (code.globals[name].text for name in condition.names & code.globals.keys())
        asked = " ".join([condition.text, *constants])
        answers = [each for each in results(then) if each.kind != "null"]
        asks_for_test_mode = code.words.environment.search(asked) and _TEST_MODE.search(asked)
        if answers and asks_for_test_mode and condition.enclosing("function"):
            yield Sign(condition.line, "the result depends on whether tests are running", condition.text)


def reading_tests(code: Code, change: ParsedChange) -> Iterator[Sign]:
    if not code.test_scopes or not change.definitions:
        return
    tests = list(code.syntax.tests(code.root))
    # Beside tests that run the code, one that reads it is a house rule, such as "no print".
    if any(call.method in change.definitions for test in tests for call in test.function.find("call")):
        return
    paths = {home.path for places in change.definitions.values() for home, _ in places}
    for test in tests:
        for call in test.function.find("call"):
            if _reads_source(call, paths, change):
                yield Sign(call.line, f"{test.name} reads the code's text instead of running it", test.name)
                break


def _reads_source(call: Node, paths: set[str], change: ParsedChange) -> bool:
    if call.method in ("getsource", "getsourcelines"):
        modules = {PurePosixPath(path).stem for path in paths}
        return bool(call.parts[-1].names & {*change.definitions, *modules})
    spelled = "/".join((each.value or "").lstrip("./") for each in call.find("string"))
    in_the_project = not any("tmp" in name.lower() for name in call.names)
    return bool(_READS.fullmatch(call.method)) and in_the_project and any(path in spelled for path in paths)
