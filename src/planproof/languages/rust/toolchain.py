"""Builds mutants into Rust code, and starts the test binaries of `cargo test`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.languages.rust.runners import RUNNER
from planproof.model.mutation import Mutant, MutationRun
from planproof.mutation.compiled.recording import Binary
from planproof.mutation.compiled.switches import Switch, mutated_copy
from planproof.mutation.compiled.toolchain import Toolchain
from planproof.mutation.compiled.trial import try_compiled
from planproof.mutation.request import MutationRequest
from planproof.syntax.interface import Edit
from planproof.syntax.node import Node
from planproof.testing.scripts import small_text
from planproof.testing.wrapping import options_and_operands

# It names `std` itself, so that it also compiles in a `no_std` crate.
_IS_ON = (
    "{{ extern crate std; static ON: std::sync::OnceLock<bool> = std::sync::OnceLock::new(); "
    '*ON.get_or_init(|| {{ let _ = std::fs::create_dir(r#"{}"#); '
    'std::path::Path::new(r#"{}"#).exists() }}) }}'
)
_ALLOW = b"#[allow(warnings, unused, unused_extern_crates, unused_qualifications)] "
_VALUED = re.compile(r"-Z|--(color|format|logfile|skip|test-threads|shuffle-seed)")


class RustToolchain(Toolchain):
    runner = RUNNER

    def switch(self, mutant: Mutant, node: Node, data: bytes, flags: tuple[str, str]) -> Switch | None:
        whole = node
        while whole.parent and (whole.kind == "token" or whole.parent.kind in ("binary", "unary")):
            whole = whole.parent
        # The original comes first, so that a mutant of another type is the branch that the compiler blames.
        before = f"(if !{_IS_ON.format(*flags)} {{ "
        ending = "; " if mutant.operator == "delete" else " "
        after = f"{ending}}} else {{\n{mutated_copy(mutant, data, whole.start, whole.end)}\n}})"
        is_risky = mutant.operator == "delete" or _const_keyword(node) is not None
        return Switch(mutant, node, whole.start, whole.end, before, after, is_risky=is_risky)

    def support(self, root: Node, switches: Sequence[Switch]) -> list[Edit]:
        functions = {function for switch in switches if (function := _function(switch.node))}
        # A switch cannot run at compile time. Most `const fn`s never do, and compile as plain functions.
        keywords = {keyword for switch in switches if (keyword := _const_keyword(switch.node))}
        return [
            *(Edit(function.start, function.start, _ALLOW) for function in functions),
            *(Edit(keyword.start, keyword.end, b"") for keyword in keywords),
        ]

    def listing(self, binary: Binary) -> list[str] | None:
        groups = options_and_operands(binary.words[1:], _VALUED)
        filtered = any(group[0] == "--skip" or not group[0].startswith("-") for group in groups)
        return None if filtered or binary.is_doctest else [*binary.words, "--list"]

    def tests_in(self, listed: str) -> list[str]:
        return re.findall(r"(?m)^(\S+): test$", listed)

    def command(self, binary: Binary, tests: Sequence[str]) -> list[str]:
        return [*binary.words, "--exact", *tests] if tests else [*binary.words]

    def may_be_left_out(self, request: MutationRequest, path: str, node: Node) -> bool:
        if {"examples", "benches"}.intersection(Path(path).parts):  # `cargo test` does not run these
            return True
        attributes = (attribute for each in (node, *node.ancestors()) for attribute in _attributes(each))
        if any(attribute.compact.startswith("#[cfg(") for attribute in attributes):
            return True
        return any(_conditional_declarations(request.root, Path(path)))


def _attributes(node: Node) -> list[Node]:
    """Those of an item or a statement stand before it. An arm of a match and a field hold their own."""
    held = [] if node.kind == "block" else [part for part in node.parts if part.kind == "attribute"]
    return [*node.attributes, *held]


def _function(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.type == "function_item"), None)


def _const_keyword(node: Node) -> Node | None:
    function = _function(node)
    modifiers = [part for part in function.parts if part.type == "function_modifiers"] if function else []
    return next((word for part in modifiers for word in part.walk() if word.text == "const"), None)


def _conditional_declarations(root: Path, file: Path) -> Iterator[str]:
    """Find a `cfg` on the file's own module, or on a module around it."""
    yield from re.findall(r"(?m)^#!\[cfg\(", small_text(root / file))
    for module in (file.with_suffix(""), *file.parents[:-1]):
        folder = root / module.parent
        declaration = rf"#\[cfg\(.*\s*(?:#\[.*\s*)*(?:pub(?:\(.*\))? +)?mod +{re.escape(module.name)};"
        for parent in (folder / "lib.rs", folder / "main.rs", folder / "mod.rs", Path(f"{folder}.rs")):
            yield from re.findall(declaration, small_text(parent))


def try_mutants(request: MutationRequest) -> MutationRun:
    return try_compiled(request, RustToolchain())
