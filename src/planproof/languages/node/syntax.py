"""JavaScript and TypeScript, with vitest, jest, mocha, ava and node:test."""

import posixpath
import re
from collections.abc import Iterator
from typing import ClassVar

from planproof.languages.node.stubs import NodeStubs
from planproof.syntax.code import Code, Sign, results
from planproof.syntax.constants import truth
from planproof.syntax.interface import Claim, Declared, Edit, Syntax, Vocabulary, function_name, kinds
from planproof.syntax.node import Node

_MODIFIERS = (
    r"(\.(skip|only|todo|fails|failing|concurrent|sequential|serial|each|for|skipIf|runIf|shuffle)(\(\))*)*"
)
_TEST = re.compile(rf"([xf]?it|x?test|specify|t\.test){_MODIFIERS}")
_GROUP = re.compile(rf"([xf]?describe|suite|context|test\.describe){_MODIFIERS}")
_MARKS = {
    "skip": "skip", "todo": "skip", "xit": "skip", "xtest": "skip", "xdescribe": "skip", "only": "only",
    "fit": "only", "fdescribe": "only", "fails": "xfail", "failing": "xfail",
}  # fmt: skip
_RELATIONS = {
    **dict.fromkeys(("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "toMatchObject", "is", "eql"), "=="),
    **dict.fromkeys(("equal", "strictEqual", "deepEqual", "deepStrictEqual"), "=="),
    **dict.fromkeys(("toBeTruthy", "ok", "assert", "true", "truthy", "isTrue"), "true"),
    **dict.fromkeys(("toBeFalsy", "false", "falsy", "isFalse"), "false"),
    **dict.fromkeys(("toBeDefined", "exists", "isDefined", "isFunction"), "exists"),
    **dict.fromkeys(("toBeInstanceOf", "toBeTypeOf"), "weak"),
    "toBeGreaterThanOrEqual": ">=",
    "toBeLessThanOrEqual": "<=",
    "fail": "fail",
}
_EXPECTATION = re.compile(
    r"(\w+\.)?(expect|expectTypeOf)(\.soft|\.poll)?\(\)\..+|.*\.should\..+|.*\)\.expect"
)
_ASSERTION = re.compile(
    r"(t\.)?assert(\.\w+)*|(deepS|s|notS|notDeepS)trictEqual|deepEqual|(expect\.)?(fail|unreachable)"
    r"|t\.(is|not|ok|true|false|truthy|falsy|like|same|match|regex|fail|snapshot|\w*[eE]qual|\w*[tT]hrows\w*)"
)
_PRAGMA = re.compile(r"@(?:jest|vitest)-[\w-]+ +\S+")
_EITHER_SEPARATOR = ("object_type", "interface_body", "class_body")
_BUILT_IN_MATCHERS = ("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "toMatchObject", "toThrow")
_MOCKS_A_MODULE = re.compile(r"(?:vi|jest)\.(?:mock|doMock|setMock|unstable_mockModule)|(?:t\.)?mock\.module")
_WORDS = Vocabulary(
    skips=re.compile(r"(t|ctx|context|this)\.(skip|todo)|skip"),
    test_handle="t",
    inline_test_signs=(b"import.meta.vitest",),
    constructors=("constructor",),
    main_guard=re.compile(r"require\.main|import\.meta|process\.argv"),
    runner_names=re.compile(r"(?i)(?<![a-z])(?:jest|vitest|mocha)(?![a-z])"),
    runner_variables=re.compile(r"JEST_WORKER_ID|VITEST(?:_[A-Z_]+)?|NODE_TEST_CONTEXT|__vitest_\w+"),
    runner_probes=re.compile(r"(?:typeof |globalThis\.|global\.)(?:jest|vi|describe|it|expect)"),
    process=re.compile(r"\b(?:argv|execArgv|globalThis)\b|process\.env"),
    environment=re.compile(r"\b(?:argv|[gG]etenv|process\.env|meta\.env)\b"),
    call_stack=re.compile(r"Error\(\)\.stack"),
    assertions=re.compile(r"(?:globalThis|global)\.(?:expect|assert)|assert\.(?:ok|throws|\w*[eE]qual)"),
    patches=re.compile(
        r"(?:.*\.)?(?:patch|spyOn|replaceProperty|stub)|(?:t\.)?mock\.method|sinon\.replace|Object\.defineProperty"
    ),
    blanket_suppression=re.compile(
        r"/[/*][/*\s]*(?is:@ts-nocheck|@noflow|biome-ignore-all lint\s*:"
        r"|(?:[eo][sx]lint-disable|tslint:disable|deno-lint-ignore-file)\s*(?:--.*|\*/|$))"
        r"|/\*\s*eslint-disable\s(?:[^,]+,){5}"  # many rules
    ),
    narrow_suppression=re.compile(r"(?i)lint-disable|@ts-(?:ignore|expect-error)|biome-ignore|lint-ignore"),
)


class JavaScript(Syntax):
    grammar = "tree_sitter_javascript:language"
    kinds = kinds(
        arguments="arguments",
        assign="assignment_expression variable_declarator field_definition public_field_definition",
        await_="await_expression",
        binary="binary_expression",
        block="program statement_block",
        break_="break_statement",
        call="call_expression new_expression",
        case="switch_case",
        cast="as_expression",
        class_="class class_declaration abstract_class_declaration",
        comment="comment html_comment",
        continue_="continue_statement",
        decorator="decorator",
        else_="else_clause",
        export="export_statement",
        false="false",
        function="function_declaration function_expression arrow_function method_definition"
        " generator_function generator_function_declaration",
        handler="catch_clause",
        if_="if_statement",
        import_="import_statement",
        index="subscript_expression",
        interpolation="template_substitution",
        list="array",
        loop="for_statement for_in_statement while_statement do_statement",
        map="object",
        member="member_expression",
        name="identifier property_identifier private_property_identifier shorthand_property_identifier"
        " shorthand_property_identifier_pattern type_identifier this super",
        null="null undefined",
        number="number",
        pair="pair",
        raise_="throw_statement",
        regex="regex_pattern",
        return_="return_statement",
        spread="spread_element",
        string="string template_string",
        switch="switch_statement",
        ternary="ternary_expression",
        text="string_fragment",
        true="true",
        try_="try_statement",
        unary="unary_expression",
        update="update_expression augmented_assignment_expression",
    )
    traits: ClassVar = {
        "binding": "for_.*",
        "method": "method_definition",
        "new": "new_expression",
        "nonlocal": "assignment_expression",
        "statement": ".*statement",
        "variable": "variable_declarator",
    }
    words = _WORDS
    wrappers = frozenset(("parenthesized_expression", "expression_statement"))
    nothing = b"undefined"
    stubs = NodeStubs(nothing)
    truthy = (b"undefined", b"[0]")

    def tidy(self, node: Node) -> Node | None:
        if node.type in (";", "empty_statement") or (node.type == "jsx_text" and not node.value):
            return None
        if node.type == "new_expression":
            node.children[0].value = "new "
        elif node.type in _EITHER_SEPARATOR:
            node.children = [child for child in node.children if child.type != ","]
        elif (
            node.type == "formal_parameters" and len(node.parts) == 1 and not any(node.parts[0].find("token"))
        ):
            node.children = node.parts
        elif node.kind == "string" and node.role == "key" and (node.value or "").isidentifier():
            node.kind = "name"
        return node

    def live_comments(self, comments: list[Node]) -> list[str]:
        return [pragma for each in comments for pragma in _PRAGMA.findall(each.text)]

    def tests(self, root: Node) -> Iterator[Declared]:
        for call in root.find("call"):
            if not _declares(call, _TEST):
                continue
            groups = [node for node in call.ancestors() if _declares(node, _GROUP) or _declares(node, _TEST)]
            marks = tuple(mark for each in (*groups, call) for mark in _marks(each))
            functions = (each for each in call.arguments[1:] if each.kind == "function")
            function = next(functions, call.arguments[-1])
            tables = (inner.parts[-1] for each in (*groups, call) for inner in each.parts[0].find("call"))
            yield Declared(_title(call), tuple(map(_title, groups[::-1])), function, tuple(tables), marks)

    def claim(self, node: Node) -> Claim | None:
        if node.kind == "raise":
            return Claim("fail", "fail")
        if node.kind not in ("call", "member") or (node.parent and node.role in ("object", "function")):
            return None
        chain = node.callee or node.dotted
        last = chain.rpartition(".")[2]
        relation = _RELATIONS.get(last, "opaque")
        if node.kind == "call" and _ASSERTION.fullmatch(chain):
            given = node.arguments[: {"==": 2, "true": 1, "false": 1, "fail": 0}.get(relation)]
            return Claim(f"{chain}({', '.join(each.text for each in given)})", relation, tuple(given))
        if not _EXPECTATION.fullmatch(chain) or (node.kind == "member" and re.match("to[A-Z]", last)):
            return None
        if ".not." in chain:
            negated = "!=" if relation == "==" else "opaque"
            relation = {"toBeUndefined": "exists", "toBeNull": "weak"}.get(last, negated)
        subject = next((each.arguments[:1] for each in node.find("call") if each.method == "expect"), [])
        expected = node.arguments[:1] if node.kind == "call" else []
        if any(each.callee in ("expect.anything", "expect.any") for each in expected):
            relation = "weak"
        return Claim(node.text, relation, (*subject, *expected))

    def is_inline_test(self, node: Node) -> bool:
        return node.kind == "if" and "import.meta.vitest" in node.text_of("condition").replace(" ", "")

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        # The old body stays behind an early return, so that a type checker still finds every name used.
        body = function.get("body")
        if body is None:
            return None
        if body.kind != "block":
            opening = b"1 ? " + self.nothing + b" : ("
            return [Edit(body.start, body.start, opening), Edit(body.end, body.end, b")")]
        constructs = function.text_of("name") == "constructor"
        gives_nothing = constructs or any(child.type == "set" for child in function.children)
        after_super = (each.end for each in body.parts if constructs and each.callee == "super")
        start = next(after_super, body.start + 1)
        return [Edit(start, start, b"; if (1) return " + (b"" if gives_nothing else self.nothing) + b";")]

    def signs(self, code: Code) -> Iterator[Sign]:
        for node in () if code.is_tooling else code.product("member"):
            if node.text.endswith("meta.vitest") and node.enclosing("function"):
                text = "the code looks for the test runner (`import.meta.vitest`)"
                yield Sign(node.line, text, "meta.vitest")
        for call in code.root.find("call"):
            for function in call.find("function") if call.callee.startswith("expect.") else ():
                body, name = function.get("body"), function_name(function)
                agrees = body is not None and {truth(each) for each in results(body)} == {True}
                if call.method == "extend" and name in _BUILT_IN_MATCHERS:
                    yield Sign(function.line, f"the runner's own `{name}` is replaced", name)
                elif call.method == "addEqualityTesters" and agrees:
                    yield Sign(function.line, "this equality tester finds everything equal", call.method)

    def mocked_modules(self, node: Node, path: str) -> list[str]:
        if not _MOCKS_A_MODULE.fullmatch(node.callee) or not node.arguments or "spy: true" in node.text:
            return []
        specifier = next((each.value or "" for each in node.arguments[0].find("string")), "")
        if specifier.startswith("."):
            specifier = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
        elif "/" not in specifier:
            return []  # a package
        return [re.sub(r"^[@~#]/|\.[cm]?[jt]sx?$", "", specifier)]


class TypeScript(JavaScript):
    grammar = "tree_sitter_typescript:language_typescript"
    nothing = b"(undefined as never)"
    stubs = NodeStubs(nothing)


class Tsx(TypeScript):
    grammar = "tree_sitter_typescript:language_tsx"


def _declares(node: Node, pattern: re.Pattern[str]) -> bool:
    return node.role != "function" and bool(pattern.fullmatch(node.callee) and node.arguments)


def _title(call: Node) -> str:
    title = call.arguments[0]
    return title.value or ("" if title.kind == "function" else title.text)


def _marks(call: Node) -> Iterator[str]:
    yield from (_MARKS[word] for word in re.findall(r"\w+", call.callee) if word in _MARKS)
    for inner in call.parts[0].find("call"):
        if inner.method in ("skipIf", "runIf"):
            yield f"skip {'if' if inner.method == 'skipIf' else 'unless'} {inner.parts[-1].text}"
    for option in (pair for each in call.arguments if each.kind == "map" for pair in each.parts):
        if option.text_of("key") in _MARKS and option.text_of("value") != "false":
            yield _MARKS[option.text_of("key")]
