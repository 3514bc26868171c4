"""Go, with the testing package and testify."""

import re
from collections.abc import Iterator
from typing import ClassVar

from planproof.languages.go.stubs import GoStubs
from planproof.syntax.interface import Claim, Declared, Edit, Syntax, Vocabulary, kinds
from planproof.syntax.node import Node

_TEST = re.compile(r"(Test|Example|Fuzz)(?![a-z])\w*")
_FAILURE = re.compile(r"(t+|tb|b|f|\w+\.[tT](\(\))?)\.(Errorf?|Fatalf?|Fail|FailNow)")
_TESTIFY = re.compile(
    r"(assert|require|is|qt|\w+\.(Require|Assert)\(\))\.(?!New$)\w+|(s|suite)\.(Equal|True|NoError)"
)
_RELATIONS = {
    "Equal": "==", "EqualValues": "==", "Exactly": "==", "NotEqual": "!=", "True": "true", "False": "false",
    "NotNil": "weak", "IsType": "weak", "Fail": "fail", "FailNow": "fail",
}  # fmt: skip
_OUTPUT = re.compile(r"//\s*(unordered )?output:", re.IGNORECASE)
_WORDS = Vocabulary(
    skips=re.compile(r"\w+(\.T\(\))?\.(Skipf?|SkipNow)"),
    test_handle="t",
    run_on_load=("init",),
    runner_probes=re.compile(r"testing\.Testing\(\)"),
    process=re.compile(r"os\.(?:Args|Executable)|flag\.Lookup|\b(?:environ|getenv|argv)\b"),
    environment=re.compile(r"\b(?:argv|[gG]etenv|LookupEnv)\b"),
    call_stack=re.compile(r"runtime\.(?:Callers?|Stack)\(\)|debug\.Stack\(\)"),
    patches=re.compile(r"(?:.*\.)?(?:ApplyFunc|Patch|patch|stub)"),
    blanket_suppression=re.compile(r"(?i)/[/*][/*\s]*(?:lint:file-ignore (?:\*|all)|revive:disable\s*$)"),
    blanket_at_the_top=re.compile(r"//\s*nolint(?::all)?(?:\s|$)"),
    blanket_at_line_start=re.compile("//nolint:all"),  # covers the whole declaration below
    narrow_suppression=re.compile(r"(?i)\bnolint\b|lint:ignore"),
)


class Go(Syntax):
    grammar = "tree_sitter_go:language"
    kinds = kinds(
        arguments="argument_list",
        assign="assignment_statement short_var_declaration var_spec const_spec",
        binary="binary_expression",
        block="source_file block",
        break_="break_statement",
        call="call_expression",
        case="expression_case",
        comment="comment",
        composite="composite_literal",
        continue_="continue_statement",
        defer="defer_statement",
        false="false",
        function="function_declaration method_declaration func_literal",
        if_="if_statement",
        import_="import_declaration",
        index="index_expression",
        list="expression_list literal_value",
        loop="for_statement",
        member="selector_expression qualified_type",
        name="identifier field_identifier type_identifier package_identifier",
        null="nil",
        number="int_literal float_literal",
        pair="keyed_element",
        range="range_clause",
        return_="return_statement",
        string="interpreted_string_literal raw_string_literal rune_literal",
        switch="expression_switch_statement",
        true="true",
        unary="unary_expression",
        update="inc_statement dec_statement",
    )
    traits: ClassVar = {
        "alternatives": "expression_list",
        "binding": "for_.*|range_clause",
        "nonlocal": "assignment_statement",
        "statement": ".*statement",
    }
    words = _WORDS
    stubs = GoStubs()
    wrappers = frozenset(
        ("parenthesized_expression", "expression_statement", "statement_list", "literal_element")
    )

    def tidy(self, node: Node) -> Node | None:
        if node.kind == "token" and node.value in (";", "", "\0"):
            return None
        if node.type == "expression_list" and len(node.parts) == 1:
            return node.parts[0]
        if node.type == "assignment_statement" and node.operator != "=":
            node.kind = "update"
        return node

    def live_comments(self, comments: list[Node]) -> list[str]:
        directives = [each.text.strip() for each in comments if re.match(r"//go:|// ?\+build", each.text)]
        return directives + _expected_output(comments)

    def tests(self, root: Node) -> Iterator[Declared]:
        for function in root.parts:
            name = function.text_of("name")
            if function.kind == "function" and _TEST.fullmatch(name) and name != "TestMain":
                yield Declared(name, tuple(re.findall(r"(\w+)\)$", function.text_of("receiver"))), function)

    def claim(self, node: Node) -> Claim | None:
        callee = node.callee
        if callee == "panic" or (_FAILURE.fullmatch(callee) and (node.arguments or node.method != "Error")):
            return Claim("fail", "fail")
        if not _TESTIFY.fullmatch(callee):
            return None
        relation = _RELATIONS.get(node.method, "opaque")
        given = [each for each in node.arguments if each.text != "t"]
        given = given[: {"==": 2, "!=": 2, "true": 1, "false": 1}.get(relation)]
        return Claim(f"{node.method}({', '.join(each.text for each in given)})", relation, tuple(given))

    def implied_claims(self, test: Declared, comments: list[Node]) -> list[Claim]:
        if not test.name.startswith("Example"):
            return []
        output = _expected_output([each for each in comments if test.function.holds(each)])
        return [Claim(" ".join(output))] if output else []

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        # Named results make a bare return give zero values. The old body stays, so its imports stay used,
        # and behind an `if`, so that `go vet` finds nothing unreachable.
        body, result = function.get("body"), function.get("result")
        if body is None or function.text_of("name") == "init":
            return None
        edits = [Edit(body.start + 1, body.start + 1, b" if true { return };")]
        if result and result.type != "parameter_list":
            edits += [Edit(result.start, result.start, b"(_ "), Edit(result.end, result.end, b")")]
        elif result:
            edits += [Edit(each.start, each.start, b"_ ") for each in result.parts if not each.get("name")]
        return edits


def _expected_output(comments: list[Node]) -> list[str]:
    lines: list[str] = []
    following = 0
    for comment in comments:
        if _OUTPUT.match(comment.text) or comment.line == following:
            lines.append(comment.text.removeprefix("//").strip())
            following = comment.line + 1
    return lines
