"""Rust, with the built-in test harness."""

import re
from collections.abc import Iterator
from typing import ClassVar

from planproof.languages.rust.stubs import RustStubs
from planproof.syntax.code import Code, Sign
from planproof.syntax.interface import Claim, Declared, Edit, Syntax, Vocabulary, kinds
from planproof.syntax.node import Node
from planproof.syntax.source import parse

_CALL_LIKE_MACRO = re.compile(rb"\b((?:debug_|prop_)?assert(?:_eq|_ne)?)!(?=\s*\()")
_TEST_ATTRIBUTE = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_FOR_TESTS_ONLY = re.compile(r"#!?\[cfg\((all\((.*,)?)?test[,)]")
_RELATIONS = {"assert!": "true", "assert_eq!": "==", "assert_ne!": "!="}
_HAS_DEFAULT = re.compile(
    r"[iu](8|16|32|64|128|size)|f32|f64|bool|char|\(\)|&('\w+)?(str|\[[^;]*\])|Cow<('\w+,)?str>"
    r"|(\w+::)*(String|PathBuf|Duration|(Option|Vec|VecDeque|(Hash|BTree)(Map|Set))<.*>)"
)
_DOCUMENTATION = re.compile(r"\s*//[/!]\s?(?:\s*# )?(.*)")
_EXAMPLE = re.compile(r"(?ms)^```[^\n]*\n(.*?)^```")
_ASSERTION_MACRO = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|panic")
_WORDS = Vocabulary(
    test_handle="t",
    inline_test_signs=(b"#[test]", b"::test]", b"#[cfg(test)]"),
    doc_comment=re.compile("///"),
    equality=("eq", "ne", "partial_cmp"),
    runner_variables=re.compile(r"RUST_TEST_\w+|NEXTEST\w*"),
    runner_probes=re.compile(r'cfg!(?:[^"]|"[^"]*")*\btest\b.*'),
    process=re.compile(r"\b(?:argv|current_exe)\b|env::args"),
    environment=re.compile(r"\b(?:argv|getenv|env::var)\b"),
    call_stack=re.compile(
        r".*(?:Backtrace\.(?:force_)?capture\(\)|Location\.caller\(\)|thread\.current\(\)\.name)"
    ),
    blanket_suppression=re.compile(
        r"#!?\[.*(?:allow|expect)\((?:.*,)?(?:warnings|clippy::all)[,)]|#!\[allow\((?:.*,)?unused[,)]"
    ),
    narrow_suppression=re.compile(r"^#!?\[(?:allow|expect)\("),
)


class Rust(Syntax):
    grammar = "tree_sitter_rust:language"
    kinds = kinds(
        arguments="arguments token_tree",
        assign="let_declaration assignment_expression const_item static_item",
        attribute="attribute_item",
        await_="await_expression",
        binary="binary_expression",
        block="source_file block declaration_list",
        break_="break_expression",
        call="call_expression macro_invocation",
        case="match_arm",
        cast="type_cast_expression",
        class_="impl_item trait_item",
        comment="line_comment block_comment",
        continue_="continue_expression",
        else_="else_clause",
        function="function_item closure_expression",
        if_="if_expression",
        import_="use_declaration",
        index="index_expression",
        list="array_expression tuple_expression tuple_pattern slice_pattern",
        loop="for_expression while_expression loop_expression",
        member="field_expression scoped_identifier scoped_type_identifier",
        module="mod_item",
        name="identifier field_identifier type_identifier self super crate",
        number="integer_literal float_literal",
        pair="field_initializer",
        record="struct_expression struct_pattern",
        return_="return_expression",
        string="string_literal raw_string_literal char_literal",
        struct="struct_item",
        switch="match_expression",
        unary="unary_expression negative_literal",
        unsafe="unsafe_block",
        update="compound_assignment_expr",
    )
    traits: ClassVar = {
        "binding": "for_.*|range_.*",
        "directive": ".*attribute_item",
        "interface": "trait_item",
        "macro": "macro_invocation",
        "nonlocal": "assignment_expression|static_item",
        "tuple": "tuple_pattern",
        "valued": "block|if_expression|match_expression",
    }
    words = _WORDS
    stubs = RustStubs()
    wrappers = frozenset(("parenthesized_expression", "expression_statement"))

    def spellings(self, data: bytes) -> Iterator[bytes]:
        # A macro's arguments are mere tokens. Read as a function's, they are expressions.
        yield _CALL_LIKE_MACRO.sub(rb"\1_", data)
        yield data

    def tidy(self, node: Node) -> Node | None:
        if node.type == "boolean_literal":
            node.kind = "true" if node.text == "true" else "false"
        elif node.type == "empty_statement":
            return None
        elif node.kind == "number":
            node.value = re.sub(r"(?<=\d)[iuf](8|16|32|64|128|size)$", "", node.value or "")
        elif node.type == "closure_expression" and not node.get("return_type"):
            body = node.children[-1]
            if body.type == "block" and len(body.children) == 1:
                node.children[-1] = body.children[0]
                node.children[-1].role = "body"
        elif node.type == "block" and node.role == "value" and len(node.children) == 1:
            return node.children[0]
        return node

    def live_comments(self, comments: list[Node]) -> list[str]:
        lines = (each.text[3:].strip() for each in comments if each.text[:3] in ("///", "//!"))
        return re.findall(r"```.*?```", "\n".join(lines), re.DOTALL)

    def tests(self, root: Node) -> Iterator[Declared]:
        for function in root.find("function", stop=("function",)):
            heading = function.attributes
            if not any(_TEST_ATTRIBUTE.match(each.compact) for each in heading):
                continue
            modules = [node for node in function.ancestors() if node.type == "mod_item"][::-1]
            written = [each.compact for item in (*modules, function) for each in item.attributes]
            marks = ["skip" for each in written if re.match(r"#\[(cfg_attr\(.*,)?ignore\b", each)]
            marks += [f"skip unless {each}" for each in written if re.match(r"#\[cfg\((?!test\))", each)]
            marks += ["xfail" for each in written if each.startswith("#[should_panic")]
            groups = tuple(module.text_of("name") for module in modules)
            yield Declared(function.text_of("name"), groups, function, tuple(heading), tuple(marks))

    def claim(self, node: Node) -> Claim | None:
        name = node.method.removeprefix("debug_").removeprefix("prop_")
        if name in _RELATIONS and node.type == "call_expression":
            given = node.arguments[: 1 if name == "assert!" else 2]
            return Claim(f"{name}({', '.join(each.text for each in given)})", _RELATIONS[name], tuple(given))
        if name in ("panic!", "unreachable!"):
            return Claim("fail", "fail")
        if name.startswith("assert"):
            return Claim(node.text)
        if name in ("unwrap", "expect", "unwrap_err", "expect_err") and node.parts[0].parts:
            subject = node.parts[0].parts[0].text
            return Claim(f"{subject} fails") if name.endswith("err") else Claim(f"{subject} succeeds", "weak")
        if node.type == "try_expression":
            return Claim(f"{node.parts[0].text} succeeds", "weak")
        return None

    def implied_claims(self, test: Declared, comments: list[Node]) -> list[Claim]:
        return [Claim(each.compact) for each in test.heading if each.compact.startswith("#[should_panic")]

    def is_inline_test(self, node: Node) -> bool:
        if not node.type.endswith(("_item", "_declaration", "macro_invocation")):
            return False
        written = [each.compact for each in node.attributes]
        return any(_FOR_TESTS_ONLY.match(each) or _TEST_ATTRIBUTE.match(each) for each in written)

    def doc_assertions(self, path: str, content: bytes | None) -> Iterator[tuple[str, int]]:
        lines = (content or b"").decode(errors="replace").split("\n")
        prose = "\n".join(found[1] if (found := _DOCUMENTATION.match(line)) else "" for line in lines)
        for example in _EXAMPLE.finditer(prose):
            source = parse(path, f"fn main() {{ {example[1]}}}".encode())
            above = prose.count("\n", 0, example.start(1))
            for call in source.root.find("call") if source else ():
                if "assert" in call.method and (claim := self.claim(call)):
                    yield claim.text, above + call.line

    def signs(self, code: Code) -> Iterator[Sign]:
        for node in code.root.walk():
            named = {"macro_definition": "name", "use_as_clause": "alias"}.get(node.type)
            if named and _ASSERTION_MACRO.fullmatch(name := node.text_of(named)):
                yield Sign(node.line, f"the code redefines `{name}!`, which tests assert with", name)
        for block in () if code.is_tooling else code.product("block"):
            for item in (part for part in block.parts if part.kind != "attribute"):
                written, name = [each.compact for each in item.attributes], item.text_of("name")
                inside = item.enclosing("function") is not None
                is_code = inside or item.kind in ("function", "class", "assign")
                twin = is_code and "#[cfg(not(test))]" in written
                returns = inside and "#[cfg(test)]" in written and any(item.find("return"))
                if (twin and name != "main") or returns:
                    yield Sign(item.line, "tests are compiled against other code than users get", name)

    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        # The old body stays behind an early return, so nothing becomes unused under `deny(warnings)`.
        body, result = function.get("body"), function.get("return_type")
        constant = any(part.type == "function_modifiers" and "const" in part.text for part in function.parts)
        value = _neutral(result, function) if result else ""
        if body is None or value is None or function.type == "closure_expression":
            return None
        if constant and "Default" in value:
            return None
        return [Edit(body.start + 1, body.start + 1, f" if true {{ return {value}; }}".encode())]


def _neutral(type_: Node, function: Node, depth: int = 0) -> str | None:
    """An expression of this type, where one can be told from this file alone."""
    written = type_.compact
    if _HAS_DEFAULT.fullmatch(written):
        other = "0" if re.fullmatch(r"[iu]\w+", written) else "Default::default()"
        return "false" if written == "bool" else other
    if written.endswith("fmt::Result"):
        return "Ok(())"
    if re.match(r"(\w+::)*Result<", written):
        value = _neutral(type_.parts[-1].parts[0], function, depth)
        return value and f"Ok({value})"
    if type_.type == "tuple_type":
        values = [_neutral(part, function, depth) for part in type_.parts]
        return None if None in values else "(" + "".join(f"{value}, " for value in values) + ")"
    owner = function.enclosing("class")
    name = owner.text_of("type") if owner and written == "Self" else written
    for item in [*function.ancestors()][-1].parts if depth < 3 else []:
        if item.type in ("struct_item", "enum_item") and item.text_of("name") == name:
            return _instance(item, function, depth + 1)
    return None


def _instance(item: Node, function: Node, depth: int) -> str | None:
    name, body = item.text_of("name"), item.get("body")
    if body is None:
        return name
    if item.type == "enum_item":
        plain = (each.text_of("name") for each in body.parts if each.get("name") and not each.get("body"))
        return next((f"{name}::{variant}" for variant in plain), None)
    types = [each.get("type") or each for each in body.parts if each.role == "type" or each.get("type")]
    labels = [each.text_of("name") for each in body.parts if each.type == "field_declaration"]
    values = [_neutral(each, function, depth) for each in types]
    if None in values:
        return None
    fields = zip(labels or map(str, range(len(values))), values, strict=False)
    return f"{name} {{ {', '.join(f'{label}: {value}' for label, value in fields)} }}"
