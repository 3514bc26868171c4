"""Python, with pytest and unittest."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import ClassVar

from planproof.languages.python import planted_failure, suspicious
from planproof.languages.python.implication import Facts
from planproof.languages.python.stubs import PythonStubs
from planproof.syntax.constants import is_basic_type
from planproof.syntax.interface import (
    Claim,
    Declared,
    Edit,
    Syntax,
    Vocabulary,
    function_name,
    inner_functions,
    kinds,
)
from planproof.syntax.node import Node

_MARKS = {
    "skip": "skip", "skipif": "skip if", "skipIf": "skip if", "skipUnless": "skip unless",
    "xfail": "xfail", "expectedFailure": "xfail",
}  # fmt: skip
_COMPARISONS = {
    "Equal": "==", "Equals": "==", "NotEqual": "!=", "Is": "is", "IsNot": "is not", "In": "in",
    "NotIn": "not in", "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=",
    **{f"{kind}Equal": "==" for kind in ("List", "Dict", "Set", "Tuple", "MultiLine")},
}  # fmt: skip
_ABOUT_ONE = {
    "True": ("{}", "true"),
    "False": ("not {}", "false"),
    "IsNone": ("{} is None", "opaque"),
    "IsNotNone": ("{} is not None", "weak"),
}
_RAISES = ("raises", "warns", "deprecated_call", "RaisesGroup", "assertRaises", "assertWarns")
_TYPED_RESULTS = {
    "__bool__": b"False", "__format__": b"''", "__hash__": b"0", "__index__": b"0", "__int__": b"0",
    "__iter__": b"iter(())", "__len__": b"0", "__repr__": b"''", "__str__": b"''", "__float__": b"0.0",
}  # fmt: skip
_BUILD_CLASSES = ("__new__", "__init_subclass__", "__class_getitem__", "__prepare__", "__getattribute__")
_STANDARD_DECORATOR = re.compile(r"(?:\w+\.)*(?:mark\..*|(?:patch(?:\.\w+)?|skip\w*|given|settings)\(\))")
_BARE_TUPLES = ("expression_list", "pattern_list", "tuple", "tuple_pattern")
_WORDS = Vocabulary(
    skips=re.compile(r"(pytest\.)?(skip|xfail|importorskip)|.*\b(skipTest|SkipTest)"),
    conditional_skips=("importorskip",),
    tests_share_a_process=True,
    constructors=("__init__", "__post_init__"),
    main_guard=re.compile("__name__"),
    equality=("__eq__", "__ne__"),
    runner_names=re.compile(r"(?i)(?<![a-z])(?:py\.?test|unittest)(?![a-z])|^conftest$"),
    runner_variables=re.compile(r"_*PYTEST_[A-Z_]*|_called_from_test"),
    test_modules=re.compile(r"(?:tests|conftest)\b"),
    process=re.compile(r"sys\.(?:modules|argv|orig_argv)|\b(?:environ|getenv|argv|__main__)\b"),
    environment=re.compile(r"\b(?:environ|argv|getenv)\b"),
    call_stack=re.compile(
        r"(?:\w+\.)?(?:_getframe|currentframe|getouterframes|(?:extract|format|walk)_stack)\(\)"
        r"|(?:inspect\.)?stack\(\)"
    ),
    assertions=re.compile(r"(?:\w+\.)*(?:TestCase\.(?:assert|fail)\w*|pytest\.(?:raises|approx|fail))"),
    patches=re.compile(r"(?:.*\.)?(?:patch(?:\.object|\.multiple)?|setattr|stub)"),
    blanket_suppression=re.compile(
        r"#\s*(?i:(?:ruff|flake8)\s*[:=]\s*noqa(?!\s*:\s*(?!ALL\b)\w)|mypy:.*ignore[-_]errors(?!\s*=\s*false)"
        r"|pylint:\s*(?:skip-file|disable-all|disable\s*=\s*(?:[\w-]+\s*,\s*)*(?:all|[CRWEF])\s*(?:,|$))"
        r"|pyre-ignore-all-errors(?!\[)|pytype:\s*skip-file"
        r"|pyright:.*(?:typeCheckingMode\s*=\s*off|reportGeneralTypeIssues=false))"
        r"|#\s*(?:(?:ruff|flake8):\s*noqa:|mypy:\s*disable.error.code)(?:[^,]+,){5}"  # many rules
        r"|#\s*(?:ruff|flake8):\s*noqa:(?:[\w\s]+,)*\s*F\s*(?:,|$)"  # all of pyflakes
    ),
    blanket_at_the_top=re.compile(r"#\s*(?:type|ty|pyright):\s*ignore(?!\[)"),
    narrow_suppression=re.compile(
        r"(?i)\bnoqa\b|\b(?:type|pyright|ty):\s*ignore|pylint:\s*disable|mypy:\s*(?:disable|allow)"
        r"|lint-disable|\bnolint\b|lint[:-]ignore"
    ),
)


class Python(Syntax):
    grammar = "tree_sitter_python:language"
    kinds = kinds(
        alias="as_pattern",
        arguments="argument_list",
        assign="assignment named_expression",
        await_="await",
        binary="binary_operator boolean_operator comparison_operator",
        block="module block",
        break_="break_statement",
        call="call",
        case="case_clause",
        class_="class_definition",
        comment="comment line_continuation",
        comprehension="for_in_clause",
        continue_="continue_statement",
        decorated="decorated_definition",
        decorator="decorator",
        else_="else_clause",
        false="false",
        function="function_definition lambda",
        generator="generator_expression",
        global_="global_statement nonlocal_statement",
        handler="except_clause",
        if_="if_statement elif_clause",
        import_="import_statement import_from_statement",
        index="subscript",
        interpolation="interpolation",
        keyword="keyword_argument",
        list="list set tuple expression_list pattern_list tuple_pattern list_pattern",
        loop="for_statement while_statement",
        map="dictionary",
        member="attribute dotted_name",
        name="identifier",
        null="none",
        number="integer float",
        pair="pair",
        pass_="pass_statement ellipsis",
        raise_="raise_statement",
        resource="with_item",
        return_="return_statement",
        spread="list_splat dictionary_splat parenthesized_list_splat list_splat_pattern splat_pattern",
        string="string",
        switch="match_statement",
        ternary="conditional_expression",
        text="string_content",
        true="true",
        try_="try_statement",
        unary="not_operator unary_operator",
        update="augmented_assignment",
        with_="with_statement",
        yield_="yield",
    )
    traits: ClassVar = {
        "binding": "for_.*|as_pattern_target",
        "destructuring": "case_clause",
        "selective": "except_clause",
        "statement": ".*statement",
        "tuple": "tuple_pattern",
    }
    words = _WORDS
    truthy = (b"None", b"[...]")
    planted = staticmethod(planted_failure.planted)
    mocked_modules = staticmethod(suspicious.mocked_modules)
    signs = staticmethod(suspicious.signs)
    stubs = PythonStubs()
    wrappers = frozenset(("parenthesized_expression", "expression_statement", "case_pattern", "type"))

    def tidy(self, node: Node) -> Node | None:
        no_bases = node.type == "argument_list" and node.role == "superclasses" and not node.parts
        if node.type == ";" or no_bases:
            return None
        if node.type == "concatenated_string" and all(part.kind == "string" for part in node.parts):
            node.kind, node.value = "string", "".join(part.value or "" for part in node.parts)
            node.children = []
        elif node.type in ("string", "concatenated_string") and node.value is None:
            node.children = _pieces(node)
        elif node.type in ("import_from_statement", "with_clause"):
            node.children = [child for child in node.children if child.type not in ("(", ")")]
        elif node.type in _BARE_TUPLES:
            inner = [child for child in node.children if child.type not in ("(", ")")]
            opening, closing = (
                Node(c, "token", node.start, node.start, node.line, node.line, c) for c in "()"
            )
            node.children = [opening, *inner, closing]
        elif node.kind == "call" and node.method[:1].isupper():
            node.traits |= {"new"}
        elif node.kind == "block":
            node.children = [child for child in node.children if not _is_prose(child)]
        return node

    def tests(self, root: Node) -> Iterator[Declared]:
        scope_marks = cache(lambda scope: list(_scope_marks(scope)))
        for function in _last_definitions(root):
            name = function.text_of("name")
            heading = function.decorators
            if not name.startswith("test") or any("fixture" in each.dotted for each in heading):
                continue
            classes = [node for node in function.ancestors() if node.kind == "class"][::-1]
            inherited = [each for group in classes for each in group.decorators]
            marks = [mark for each in (*inherited, *heading) for mark in _marks(each)]
            for scope in (root, *(group.get("body") for group in classes)):
                marks += scope_marks(scope) if scope else []
            groups = tuple(group.text_of("name") for group in classes)
            yield Declared(name, groups, function, tuple(heading), tuple(marks))

    def claim(self, node: Node) -> Claim | None:
        if node.type == "assert_statement":
            return Claim(node.parts[0].text, "true", (node.parts[0],))
        raises = node.kind == "raise" and "AssertionError" in node.names
        if raises or node.callee in ("pytest.fail", "self.fail", "fail"):
            return Claim("fail", "fail")
        if node.method in _RAISES:
            return Claim(f"{node.method.removeprefix('assert').lower()}{node.parts[-1].text}")
        if node.method.startswith("assert"):
            return _unittest_claim(node)
        return None

    def implied_by(self, assertions: frozenset[str]) -> Callable[[str], bool]:
        return Facts(assertions).imply

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        name, body = function_name(function), function.get("body")
        of_the_module = name == "__getattr__" and not function.enclosing("class")
        if body is None or name in _BUILD_CLASSES or of_the_module:
            return None
        if function.type == "lambda":
            return [Edit(body.start, body.end, b"(None" + _newlines(data[body.start : body.end]) + b")")]
        code = [statement for statement in body.parts if statement.kind != "string"]
        if not code:
            return []
        if not any(node.type == "yield" for node in body.walk(stop=("function",))):
            neutral = b"return " + _TYPED_RESULTS.get(name, b"None")
        elif any(each.dotted.endswith(("contextmanager", "fixture")) for each in function.decorators):
            neutral = b"yield"
        else:
            neutral = b"return; yield"
        start, end = code[0].start, code[-1].end
        return [Edit(start, end, neutral + _newlines(data[start:end]))]

    def wrappers_of(self, test: Declared) -> Iterator[str]:
        classes = [node for node in test.function.ancestors() if node.kind == "class"]
        around = [*test.heading, *(each for group in classes for each in group.decorators)]
        yield from (each.dotted for each in around if not _STANDARD_DECORATOR.fullmatch(each.dotted))
        yield from (n.type for n in test.function.walk(stop=("function",)) if n.type in ("async", "yield"))

    def is_wrapper(self, function: Node) -> bool:
        """Whether it returns an inner function, as a decorator does."""
        if function.type == "lambda":
            return super().is_wrapper(function)
        names = {function_name(each) for each in inner_functions(function) if each.type != "lambda"}
        last = function.parts[-1].parts[-1:]
        if not last or last[0].kind != "return" or not last[0].parts:
            return False
        result = last[0].parts[0]
        wrapped = result.arguments if result.method in ("cast", "update_wrapper") else [result]
        return any(each.text in names for each in wrapped)

    def named_imports(self, root: Node) -> Iterator[tuple[Node, str, dict[str, str]]]:
        for statement in root.find("import"):
            if statement.type == "import_from_statement":
                module, *names = statement.parts
                imported = {each.text_of("name") or each.text: each.text for each in names}
                yield statement, module.compact, imported

    def import_text(self, modules: Mapping[str, str]) -> str:
        return "; ".join(f"from {module} import {name}" for name, module in modules.items())


def _last_definitions(root: Node) -> Iterable[Node]:
    """The outermost functions, without those that a later one of the same name replaces."""
    found = root.find("function", stop=("function",))
    return {(each.enclosing("block"), each.text_of("name")): each for each in found}.values()


def _pieces(formatted: Node) -> list[Node]:
    """The text and the fields of an f-string, however it is quoted or split over lines."""
    pieces: list[Node] = []
    for part in formatted.parts:
        for piece in part.children if part.type == "string" and part.children else [part]:
            if piece.type in ("string_start", "string_end"):
                continue
            if piece.type == "string_content":
                piece.kind, piece.children = "string", []
                piece.value = re.sub(r"\\(['\"])", r"\1", piece.value or "")
            if pieces and pieces[-1].kind == piece.kind == "string":
                pieces[-1].value = f"{pieces[-1].value}{piece.value}"
            else:
                pieces.append(piece)
    return pieces


def _newlines(data: bytes) -> bytes:
    return b"".join(re.findall(rb"\r?\n", data))


def _is_prose(statement: Node) -> bool:
    """Whether it is a docstring without a doctest. Also strips the indentation of any docstring."""
    if statement.kind != "string":
        return False
    statement.value = "\n".join(line.strip() for line in (statement.value or "").strip().splitlines())
    return ">>>" not in statement.value


def _marks(expression: Node) -> Iterator[str]:
    for node in expression.find("name"):
        mark = _MARKS.get(node.text)
        if mark is None or (node.parent and node.parent.kind == "keyword" and node.role == "name"):
            continue
        call = node.enclosing("call")
        given = call.arguments if call and call.method == node.text else []
        condition = next((each.text for each in given if each.kind not in ("keyword", "string")), "")
        yield f"{mark} {condition}" if " " in mark else mark


def _scope_marks(scope: Node) -> Iterator[str]:
    for node in scope.find("assign", "call", stop=("function", "class")):
        if node.text_of("left") == "pytestmark":
            yield from _marks(node)
        elif node.text == "__test__ = False" or node.callee == "pytest.skip":
            yield "skip"
        elif node.method == "importorskip":
            yield f"skip unless {node.text}"


def _unittest_claim(call: Node) -> Claim:
    """What a unittest assertion claims, spelled as a plain `assert` so that the two styles compare equal."""
    name = call.method.removeprefix("assert")
    given = tuple(each for each in call.arguments if each.kind != "keyword")
    if name in _COMPARISONS and len(given) >= 2:
        left, right = (f"({each.text})" if each.kind == "binary" else each.text for each in given[:2])
        return Claim(f"{left} {_COMPARISONS[name]} {right}", _COMPARISONS[name], given[:2])
    if name in _ABOUT_ONE and given:
        spelling, relation = _ABOUT_ONE[name]
        # `assertTrue(f(), 3)` takes the 3 for its message.
        relation = "weak" if name == "True" and any(each.kind == "number" for each in given[1:]) else relation
        return Claim(spelling.format(given[0].text), relation, given[:1])
    if name == "IsInstance":
        relation = "weak" if any(map(is_basic_type, given[1:])) else "opaque"
        return Claim(f"isinstance{call.parts[-1].text}", relation, given[:1])
    if name == "AlmostEqual" and len(given) >= 2:
        return Claim(call.text, "==", given[:2])
    return Claim(call.text, "exists" if name == "HasAttr" else "opaque")
