"""Code that all languages share may not depend on one grammar, or ask which language it has."""

import ast
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import pytest
import tree_sitter

import planproof
from planproof.languages.table import LANGUAGES, syntax_of
from planproof.syntax.node import Kind

PACKAGE = Path(planproof.__file__).parent
SHARED = ("syntax/*.py", "gates/suspicious/*.py", "gates/*/planted_failure.py", "gates/*/weakening.py")
MODULES = [
    path for pattern in (*SHARED, "changes/edits.py", "changes/renames.py") for path in PACKAGE.glob(pattern)
]
SUFFIXES = {suffix for language in LANGUAGES for suffix in language.syntax}
NAMES = {language.name for language in LANGUAGES}


def node_types(suffix):
    grammar = tree_sitter.Language(resolve_name(syntax_of(f"a{suffix}").grammar)())
    return {grammar.node_kind_for_id(number) for number in range(grammar.node_kind_count)}


# A type of one word, such as `call`, is also an ordinary word. Reading `.type` gives those away.
NODE_TYPES = {name for suffix in SUFFIXES for name in node_types(suffix) if name and "_" in name.strip("_")}


def leaks(text):
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Constant(str(word)) if word in NODE_TYPES | SUFFIXES | NAMES:
                yield word
            case ast.Attribute(owner, "type") if ast.unparse(owner) not in ("raw", "raw_child"):
                yield ast.unparse(node)
            case ast.ImportFrom(module, names):
                paths = (f"{module}.{name.name}".split(".") for name in names)
                yield from (module for path in paths if path[1] == "languages" and path[2] in NAMES)


def test_no_shared_module_knows_a_grammar_or_a_language():
    found = {str(path.relative_to(PACKAGE)): list(leaks(path.read_text())) for path in MODULES}
    assert "syntax/node.py" in found
    assert {path: words for path, words in found.items() if words} == {}


@pytest.mark.parametrize(
    "code",
    [
        "node.type == 'call'",
        "TYPES = ('source_file',)",
        "language.name == 'rust'",
        "path.endswith('.py')",
        "from planproof.languages.go.syntax import Go",
        "from planproof.languages import go",
    ],
)
def test_each_way_to_depend_on_a_language_is_noticed(code):
    assert list(leaks(code))


@pytest.mark.parametrize("suffix", sorted(SUFFIXES))
def test_a_language_uses_only_the_shared_kinds(suffix):
    assert set(syntax_of(f"a{suffix}").kinds.values()) <= set(get_args(Kind))
