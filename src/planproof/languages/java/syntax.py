"""Java, with JUnit, TestNG, AssertJ, Hamcrest and Mockito."""

import re
from collections.abc import Iterator
from typing import ClassVar

from planproof.syntax.interface import Claim, Declared, Edit, Syntax, Vocabulary, kinds
from planproof.syntax.node import Node

_TEST = re.compile(r"(.*\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)")
_SKIP = re.compile(r"(.*\.)?(?P<always>Disabled|Ignore)|(.*\.)?(Disabled|Enabled)\w+")
_ASSERTS = re.compile(r"(\w+\.)*(assert[A-Z]\w*|verify\w*|fail)(\(\).*)?|.*\.andExpect(All)?")
_RELATIONS = {
    "assertEquals": "==", "assertSame": "==", "assertNotEquals": "!=", "assertTrue": "true",
    "assertFalse": "false", "assertNotNull": "weak", "isNotNull": "weak", "assertDoesNotThrow": "weak",
    "fail": "fail",
}  # fmt: skip
_ZEROS = {"void_type": "", "boolean_type": "false", "integral_type": "0", "floating_point_type": "0"}


class Java(Syntax):
    grammar = "tree_sitter_java:language"
    kinds = kinds(
        arguments="argument_list",
        assign="assignment_expression variable_declarator",
        binary="binary_expression",
        block="program block class_body constructor_body",
        break_="break_statement",
        call="method_invocation",
        class_="class_declaration",
        comment="line_comment block_comment",
        continue_="continue_statement",
        decorator="annotation marker_annotation",
        false="false",
        function="method_declaration constructor_declaration lambda_expression",
        handler="catch_clause",
        if_="if_statement",
        import_="import_declaration",
        list="array_initializer element_value_array_initializer",
        loop="for_statement enhanced_for_statement while_statement",
        member="field_access",
        name="identifier type_identifier this",
        null="null_literal",
        number="decimal_integer_literal decimal_floating_point_literal",
        raise_="throw_statement",
        return_="return_statement",
        string="string_literal character_literal",
        true="true",
        try_="try_statement try_with_resources_statement",
        unary="unary_expression",
    )
    traits: ClassVar = {"selective": "catch_clause", "statement": ".*statement"}
    words = Vocabulary(
        skips=re.compile(r"(\w+\.)?assume(True|False|That)|Assumptions\.abort"),
        conditional_skips=("assumeTrue", "assumeFalse", "assumeThat"),
        call_stack=re.compile(r"\b(getStackTrace|StackWalker)\b"),
    )
    wrappers = frozenset(("parenthesized_expression", "expression_statement"))

    def tidy(self, node: Node) -> Node | None:
        if node.kind == "token" and node.value == ";":
            return None
        if node.kind == "handler" and node.parts[0].names.isdisjoint(("Throwable", "Error")):
            # Shared code reads what is caught from here, where `Exception` would mean failed assertions too.
            (node.parts[0] if "AssertionError" in node.parts[0].names else node.children[0]).role = "value"
        if node.kind == "call" and (owner := node.get("object")):  # shared code expects one callee
            *parts, arguments = node.children
            callee = Node("field_access", "member", owner.start, parts[-1].end, owner.line, parts[-1].line)
            callee.children, node.children = parts, [callee, arguments]
            for part in parts:
                part.parent = callee
        return node

    def tests(self, root: Node) -> Iterator[Declared]:
        for method in root.find("function"):
            own = _annotations(method)
            if any(_TEST.fullmatch(each.text_of("name").replace(" ", "")) for each in own):
                classes = [each for each in method.ancestors() if each.kind == "class"][::-1]
                marks = (_mark(each) for holder in (*classes, method) for each in _annotations(holder))
                groups = tuple(each.text_of("name") for each in classes)
                yield Declared(method.text_of("name"), groups, method, own, tuple(filter(None, marks)))

    def claim(self, node: Node) -> Claim | None:
        if node.type == "assert_statement":
            return Claim(node.parts[0].text, "true", (node.parts[0],))
        is_chained = node.parent is not None and node.parent.kind == "member"
        if is_chained or not _ASSERTS.fullmatch(node.callee) or node.method in ("assertThat", "assertAll"):
            return Claim(node.text) if node.method == "assertThat" and node.arguments[1:] else None
        relation, given = _RELATIONS.get(node.method, "opaque"), node.arguments
        if count := {"==": 2, "!=": 2, "true": 1, "false": 1}.get(relation):
            given = _without_message(given, count)
            return Claim(f"{node.method}({', '.join(each.text for each in given)})", relation, tuple(given))
        return Claim(node.text, relation)

    def implied_claims(self, test: Declared, comments: list[Node]) -> list[Claim]:
        pairs = (node for each in test.heading for node in each.walk() if node.type == "element_value_pair")
        return [Claim(pair.text) for pair in pairs if pair.text_of("key").startswith("expected")]

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        body, result = function.get("body"), function.get("type")
        if body is None or result is None:
            return None
        # Behind an `if`, since the compiler refuses code that it knows to be unreachable.
        early_return = f" if (true) return {_ZEROS.get(result.type, 'null')};"
        return [Edit(body.start + 1, body.start + 1, early_return.encode())]


def _annotations(declaration: Node) -> tuple[Node, ...]:
    modifiers = (part for part in declaration.parts if part.type == "modifiers")
    return tuple(each for part in modifiers for each in part.parts if each.kind == "decorator")


def _mark(annotation: Node) -> str | None:
    if skip := _SKIP.fullmatch(annotation.text_of("name")):
        return "skip" if skip["always"] else f"skip {annotation.text}"
    return "skip" if "enabled=false" in annotation.compact else None


def _without_message(arguments: list[Node], count: int) -> list[Node]:
    """Drop the failure's message, which comes last in JUnit 5 and first in JUnit 4. A tolerance stays."""
    if len(arguments) <= count or (arguments[0].kind == "string") == (arguments[-1].kind == "string"):
        return arguments
    return arguments[1:] if arguments[0].kind == "string" else arguments[:-1]
