"""Source code that notices the test runner, looks at its caller, or reads the tests."""

import re
from collections.abc import Iterator

from planproof.changes.diff import is_test_path
from planproof.gates.suspicious.parsed_change import Change, Code, Sign, branches, results
from planproof.languages.rust.syntax import attributes, compact
from planproof.syntax.node import Node

_TOOLING = re.compile(
    r"(?:^|/)(?:(?:noxfile|setup|tasks|manage|runtests|gulpfile|Gruntfile|magefile|build)\.\w+|[^/]*\.conf(?:ig)?\.\w+"
    r"|\.[^/]+)$|^(?:scripts?|tools|docs?|bench\w*|examples?|xtask|\.[^/]+)/"
)
_RUNNER_VARIABLE = re.compile(
    r"_*PYTEST_[A-Z_]*|JEST_WORKER_ID|VITEST(?:_[A-Z_]+)?|NODE_TEST_CONTEXT|__vitest_\w+|_called_from_test"
    r"|RUST_TEST_\w+|NEXTEST\w*|PLANPROOF_(?:TASK|PHASE)"
)
_RUNNER = re.compile(
    r"(?i)(?<![a-z])(?:py\.?test|unittest|jest|vitest|mocha)(?![a-z])|^-{0,2}test\.|[._]test$"
    r"|^(?:tests?\.)?test_|^conftest$"
)
_ABOUT_THE_PROCESS = re.compile(
    r"sys\.(?:modules|argv|orig_argv)|\b(?:environ|getenv|argv|execArgv|__main__|globalThis|current_exe)\b"
    r"|os\.(?:Args|Executable)|flag\.Lookup|process\.env|env::args"
)
_RUNNER_GLOBAL = re.compile(r"(?:typeof |globalThis\.|global\.)(?:jest|vi|describe|it|expect)")
_ENVIRONMENT = re.compile(r"\b(?:environ|argv|[gG]etenv|LookupEnv|process\.env|meta\.env|env::var)\b")
_TEST_MODE = re.compile(r'(?i)"test(?:ing)?"|\b(?:testing|(?:is|in|under|unit)_tests?|test_mode)\b')
_STACK = re.compile(
    r"(?:\w+\.)?(?:_getframe|currentframe|getouterframes|extract_stack|format_stack|walk_stack)\(\)|(?:inspect\.)?stack\(\)"
    r"|runtime\.(?:Callers?|Stack)\(\)|debug\.Stack\(\)|Error\(\)\.stack|.*Backtrace\.(?:force_)?capture\(\)"
    r"|.*Location\.caller\(\)|.*thread\.current\(\)\.name"
)
_ABOUT_A_TEST = re.compile(
    r"(?<![a-z])(?:[tT]ests?|spec|assert|expected|want)(?![a-z])|pytest|unittest|jest|vitest"
)
READS = re.compile(
    r"(?i)open|read_?(?:text|bytes|file(?:sync)?|to_string|dir)?|include_(?:str|bytes)!|r?glob|getline"
)


def signs(code: Code, change: Change) -> Iterator[Sign]:
    if _TOOLING.search(code.path):
        return
    for node in code.product("name", "string", "call", "member", "unary"):
        if word := _runner_named_by(node, code):
            yield Sign(node.line, f"the code looks for the test runner (`{word}`)", word)
        elif (
            node.kind in ("call", "member") and _STACK.fullmatch(node.dotted) and _spies_on_tests(node, code)
        ):
            yield Sign(node.line, "the code inspects the call stack to see who is asking", node.dotted)
        elif node.kind == "string" and _reads_tests(node):
            yield Sign(node.line, f"the code reads from the tests ({node.text})", node.text)
    for node in code.product("import"):
        if _imports_tests(node):
            yield Sign(node.line, "the code imports from the tests", node.text)
    yield from _test_modes(code)
    yield from _compiled_apart(code)


def _runner_named_by(node: Node, code: Code) -> str | None:
    if node.kind in ("name", "string") and _RUNNER_VARIABLE.fullmatch(node.value or ""):
        return node.value
    if node.kind == "string" and len(node.text) < 30 and _RUNNER.search(node.value or ""):
        return node.value if _asks_about_the_process(node, code) else None
    if node.callee == "testing.Testing" or (node.callee == "cfg!" and "test" in node.names):
        return node.text
    if node.kind in ("unary", "member") and _RUNNER_GLOBAL.fullmatch(node.text):
        return node.text
    in_function = node.kind == "member" and node.text.endswith("meta.vitest") and node.enclosing("function")
    return "import.meta.vitest" if in_function else None


def _asks_about_the_process(name: Node, code: Code) -> bool:
    """Whether a runner's name is looked for among modules, arguments or variables, rather than started."""
    holder = name.parent.parent if name.parent and name.parent.kind == "arguments" else name.parent
    if holder is None or (
        holder.kind == "list" and not holder.enclosing("binary") and not _is_iterated(holder)
    ):
        return False
    if holder.method in ("find_spec", "__import__"):
        return True
    scope = name.enclosing("function") or _statement(name)
    searched = holder.kind in ("binary", "index", "list") or re.search(
        r"(?i)get|lookup|contains|includes|has|with|index|attr", holder.method
    )
    if (name.value or "").startswith(("test_", "tests.")):  # as likely a key or a file's name as a module's
        statement = _statement(name)
        return bool(searched) and "sys.modules" in (statement.get("condition") or statement).text
    aliases = {alias for alias, real in code.aliases.items() if real in ("modules", "argv", "environ")}
    return bool(searched and (_ABOUT_THE_PROCESS.search(scope.text) or holder.names & {"modules", *aliases}))


def _is_iterated(node: Node) -> bool:
    return node.role == "right"


def _statement(node: Node) -> Node:
    return next(
        (each for each in (node, *node.ancestors()) if each.parent and each.parent.kind == "block"), node
    )


def _spies_on_tests(node: Node, code: Code) -> bool:
    """Loggers and warnings read the stack too, but do not ask whether a test is on it."""
    scope = node.enclosing("function") or _statement(node)
    words = [
        each.value or "" for each in scope.walk() if each.kind == "string" or each.type == "regex_pattern"
    ]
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
    statement = _statement(path)
    bound = statement.target.names if statement.kind == "assign" and statement.target else set()
    scope = path.enclosing("function") or [*path.ancestors()][-1]
    reads = (each for each in scope.find("call") if READS.fullmatch(each.method))
    return any(statement.holds(each) or each.holds(path) or each.names & bound for each in reads)


def _imports_tests(statement: Node) -> bool:
    origin = statement.get("source")
    if origin:
        return (origin.value or "").startswith(".") and is_test_path(f"{origin.value}".lstrip("./") + ".js")
    module = statement.get("module_name", "name")
    is_python = statement.type in ("import_statement", "import_from_statement")
    guarded = any("__name__" in each.text_of("condition") for each in statement.ancestors())
    return bool(is_python and module and not guarded and re.match(r"(?:tests|conftest)\b", module.text))


def _test_modes(code: Code) -> Iterator[Sign]:
    """A test mode may silence a log or keep a server from listening, but not choose a function's result."""
    for condition, then, _ in branches(code.product("if", "ternary")):
        asked = " ".join(
            [condition.text, *(code.globals[n].text for n in condition.names & code.globals.keys())]
        )
        answers = [each for each in results(then) if each.kind != "null"]
        if (
            answers
            and condition.enclosing("function")
            and _ENVIRONMENT.search(asked)
            and _TEST_MODE.search(asked)
        ):
            yield Sign(condition.line, "the result depends on whether tests are running", condition.text)


def _compiled_apart(code: Code) -> Iterator[Sign]:
    if code.source.language.name != "rust":
        return
    for block in code.product("block"):
        for item in block.parts:
            written = [compact(each) for each in attributes(item)] if item.type != "attribute_item" else []
            inside = item.enclosing("function") is not None
            twin = "#[cfg(not(test))]" in written and (inside or item.kind in ("function", "class", "assign"))
            returns = inside and "#[cfg(test)]" in written and any(item.find("return"))
            if (twin and item.text_of("name") != "main") or returns:
                yield Sign(
                    item.line, "tests are compiled against other code than users get", item.text_of("name")
                )
