"""Python, with pytest and unittest."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from planproof.syntax.constants import names_a_built_in_type
from planproof.syntax.language import Claim, Declared, Edit, Language, function_name, kinds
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


def decorators(definition: Node) -> list[Node]:
    wrapper = definition.parent
    if wrapper is None or wrapper.type != "decorated_definition":
        return []
    return [part.parts[0] for part in wrapper.parts if part.type == "decorator" and part.parts]


class Python(Language):
    name = "python"
    kinds = kinds(
        arguments="argument_list",
        assign="assignment named_expression",
        binary="binary_operator boolean_operator comparison_operator",
        block="module block",
        call="call",
        case="case_clause",
        class_="class_definition",
        false="false",
        function="function_definition lambda",
        handler="except_clause",
        if_="if_statement elif_clause",
        import_="import_statement import_from_statement",
        index="subscript",
        keyword="keyword_argument",
        list="list set tuple expression_list pattern_list tuple_pattern list_pattern",
        loop="for_statement while_statement",
        map="dictionary",
        member="attribute dotted_name",
        name="identifier",
        null="none",
        number="integer float",
        pair="pair",
        raise_="raise_statement",
        return_="return_statement",
        string="string",
        switch="match_statement",
        ternary="conditional_expression",
        true="true",
        try_="try_statement",
        unary="not_operator unary_operator",
        update="augmented_assignment",
    )
    wrappers = frozenset(("parenthesized_expression", "expression_statement", "case_pattern", "type"))
    skips = re.compile(r"(pytest\.)?(skip|xfail|importorskip)|.*\b(skipTest|SkipTest)")

    def grammar(self) -> object:
        import tree_sitter_python

        return tree_sitter_python.language()

    def tidy(self, node: Node) -> Node | None:
        if node.type == ";" or (
            node.type == "argument_list" and node.role == "superclasses" and not node.parts
        ):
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
        elif node.kind == "block":
            node.children = [child for child in node.children if not _is_prose(child)]
        return node

    def tests(self, root: Node) -> Iterator[Declared]:
        scope_marks = cache(lambda scope: list(_scope_marks(scope)))
        for function in _last_definitions(root):
            name = function.text_of("name")
            heading = decorators(function)
            if not name.startswith("test") or any("fixture" in each.dotted for each in heading):
                continue
            classes = [node for node in function.ancestors() if node.kind == "class"][::-1]
            inherited = [each for group in classes for each in decorators(group)]
            marks = [mark for each in (*inherited, *heading) for mark in _marks(each)]
            for scope in (root, *(group.get("body") for group in classes)):
                marks += scope_marks(scope) if scope else []
            groups = tuple(group.text_of("name") for group in classes)
            yield Declared(name, groups, function, tuple(heading), tuple(marks))

    def claim(self, node: Node) -> Claim | None:
        if node.type == "assert_statement":
            return Claim(node.parts[0].text, "true", (node.parts[0],))
        if node.kind == "raise" and "AssertionError" in node.names:
            return Claim("fail", "fail")
        if node.callee in ("pytest.fail", "self.fail", "fail"):
            return Claim("fail", "fail")
        if node.method in _RAISES:
            return Claim(f"{node.method.removeprefix('assert').lower()}{node.parts[-1].text}")
        if node.method.startswith("assert"):
            return _unittest_claim(node)
        return None

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        name, body = function_name(function), function.get("body")
        if (
            body is None
            or name in _BUILD_CLASSES
            or (name == "__getattr__" and not function.enclosing("class"))
        ):
            return None
        if function.type == "lambda":
            return [Edit(body.start, body.end, b"(None" + _newlines(data[body.start : body.end]) + b")")]
        code = [statement for statement in body.parts if statement.kind != "string"]
        if not code:
            return []
        if not any(node.type == "yield" for node in body.walk(stop=("function",))):
            neutral = b"return " + _TYPED_RESULTS.get(name, b"None")
        elif any(each.dotted.endswith(("contextmanager", "fixture")) for each in decorators(function)):
            neutral = b"yield"
        else:
            neutral = b"return; yield"
        start, end = code[0].start, code[-1].end
        return [Edit(start, end, neutral + _newlines(data[start:end]))]

    def made_truthy(self, blanking: list[Edit]) -> list[Edit]:
        return [Edit(each.start, each.end, each.text.replace(b"None", b"[...]")) for each in blanking]

    def wrappers_of(self, test: Declared) -> Iterator[str]:
        classes = [node for node in test.function.ancestors() if node.kind == "class"]
        around = [*test.heading, *(each for group in classes for each in decorators(group))]
        yield from (each.dotted for each in around if not _STANDARD_DECORATOR.fullmatch(each.dotted))
        yield from (n.type for n in test.function.walk(stop=("function",)) if n.type in ("async", "yield"))


def _last_definitions(root: Node) -> Iterable[Node]:
    """Of two functions with one name in one block, only the later is there to be run."""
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
    """A docstring is a comment unless it holds a doctest, which keeps all but its indentation."""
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
    """Spelled as the plain `assert` that says the same, so that a change of style loses nothing."""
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
        relation = "weak" if any(map(names_a_built_in_type, given[1:])) else "opaque"
        return Claim(f"isinstance{call.parts[-1].text}", relation, given[:1])
    if name == "AlmostEqual" and len(given) >= 2:
        return Claim(call.text, "==", given[:2])
    return Claim(call.text, "exists" if name == "HasAttr" else "opaque")
