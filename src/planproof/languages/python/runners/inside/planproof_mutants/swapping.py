"""Changes what a source file's functions do in this process, and leaves the file as it is."""

from __future__ import annotations
import __future__

import ast
import builtins
import gc
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_PROBE = "__planproof_reached__"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

reached: set[int] = set()
"""The numbers of the mutants whose statements have run since this was last cleared."""


class CannotSwapError(Exception):
    """A function that exists already cannot be given its new code."""


class SourceFile:
    """A file with mutants. A change reaches the functions that exist, and those of any later import."""

    def __init__(self, path: str, mutants: dict[int, dict[str, Any]]) -> None:
        self.path, self._mutants = Path(path), mutants
        self._source = self.path.read_bytes()
        self._is_at = {path: True}
        self._functions: dict[tuple[str, int], list[FunctionType]] = {}
        self._for_import: Callable[[], ast.Module] | None = None
        self._flags = 0
        self._top_level: list[tuple[int, int]] = []

    def is_at(self, filename: str) -> bool:
        """Whether that is this file, or an installed copy of it."""
        if filename not in self._is_at:
            other = Path(filename)
            self._is_at[filename] = (
                other.name == self.path.name and other.is_file() and other.read_bytes() == self._source
            )
        return self._is_at[filename]

    def find_functions(self, functions: list[FunctionType]) -> None:
        self._functions = {}
        for function in functions:
            code = function.__code__
            if self.is_at(code.co_filename):
                self._functions.setdefault((code.co_name, code.co_firstlineno), []).append(function)

    def prepare_probes(self) -> Callable[[], None]:
        """Return a function that makes each mutant's statement note in `reached` that it runs."""
        tree = ast.parse(self._source)
        self._top_level = [(_first_line(each), each.end_lineno or each.lineno) for each in tree.body]
        for each in tree.body:
            if isinstance(each, ast.ImportFrom) and each.module == "__future__":
                self._flags |= sum(getattr(__future__, alias.name).compiler_flag for alias in each.names)
        paths = {number: _path_to(tree, self._position(number)) for number in self._mutants}
        for number, path in paths.items():
            _insert_probe(path, number)
        functions = [node for path in paths.values() for node in path if isinstance(node, _FUNCTIONS)]
        tops = {path[1] for path in paths.values()}
        part = ast.Module([each for each in tree.body if each in tops], [])
        return self._prepare(part, functions, lambda: tree, partly=True)

    def prepare_mutant(self, number: int) -> Callable[[], None]:
        """Return a function that puts the mutant in place. Raises SyntaxError if it does not compile."""
        mutant, position = self._mutants[number], self._position(number)
        source = self._source
        source = source[: mutant["start"]] + mutant["replacement"].encode() + source[mutant["end"] :]
        # In a long file, compiling only the definition that holds the mutant saves most of the time.
        first, last = next(lines for lines in self._top_level if lines[0] <= position[0] <= lines[1])
        part = ast.parse(b"\n" * (first - 1) + b"\n".join(source.split(b"\n")[first - 1 : last]))
        functions = [node for node in _path_to(part, position) if isinstance(node, _FUNCTIONS)]
        return self._prepare(part, functions, lambda: ast.parse(source), partly=False)

    def code_for_import(self, filename: str) -> CodeType | None:
        return self._compiled(self._for_import(), filename) if self._for_import else None

    def _position(self, number: int) -> tuple[int, int]:
        before = self._source[: self._mutants[number]["start"]]
        return before.count(b"\n") + 1, len(before.rpartition(b"\n")[2])

    def _compiled(self, tree: ast.Module, filename: str) -> CodeType:
        code: CodeType = compile(tree, filename, "exec", flags=self._flags, dont_inherit=True)
        return code

    def _prepare(
        self, part: ast.Module, nodes: list[Any], whole: Callable[[], ast.Module], *, partly: bool
    ) -> Callable[[], None]:
        live = {_key(node): self._functions.get(_key(node), []) for node in nodes}
        for node in nodes:
            _keep_names(node, {name for each in live[_key(node)] for name in each.__code__.co_freevars})
        codes = list(_nested(self._compiled(part, str(self.path))))
        swaps = []
        for key, functions in live.items():
            found = [code for code in codes if (code.co_name, code.co_firstlineno) == key]
            for function in functions:
                if len(found) == 1 and found[0].co_freevars == function.__code__.co_freevars:
                    swaps.append((function, found[0]))
                elif not partly:
                    raise CannotSwapError

        def swap() -> None:
            self._for_import = whole
            for function, code in swaps:
                function.__code__ = code

        return swap


def intercept_imports(files: list[SourceFile]) -> None:
    """Have these files imported as they were last changed."""
    get_code = SourceFileLoader.get_code

    def changed_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        file = next((file for file in files if file.is_at(str(loader.path))), None)
        return (file and file.code_for_import(str(loader.path))) or get_code(loader, name)

    setattr(SourceFileLoader, "get_code", changed_code)  # noqa: B010 (mypy refuses to assign a method)
    setattr(builtins, _PROBE, reached.add)


def live_functions(files: list[SourceFile]) -> list[FunctionType]:
    """The functions in memory that may come from these files."""
    names = tuple(file.path.name for file in files)
    functions = (each for each in gc.get_objects() if type(each) is FunctionType)
    return [each for each in functions if each.__code__.co_filename.endswith(names)]


def _first_line(node: Any) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


def _key(function: Any) -> tuple[str, int]:
    """The name and first line that the function's code has."""
    return getattr(function, "name", "<lambda>"), _first_line(function)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _path_to(node: Any, position: tuple[int, int]) -> list[Any]:
    """The nodes that hold a position, outermost first. Empty if this one does not."""
    has_place = hasattr(node, "end_lineno")
    if has_place and not (
        (_first_line(node), 0 if getattr(node, "decorator_list", None) else node.col_offset)
        <= position
        < (node.end_lineno, node.end_col_offset)
    ):
        return []
    inner = next(filter(None, (_path_to(child, position) for child in ast.iter_child_nodes(node))), [])
    return [node, *inner] if inner or has_place else []


def _insert_probe(path: list[Any], number: int) -> None:
    depth = max(index for index, node in enumerate(path) if isinstance(node, (ast.stmt, ast.Lambda)))
    node = path[depth]
    probe = ast.Call(ast.Name(_PROBE, ast.Load()), [ast.Constant(number)], [])
    if isinstance(node, ast.Lambda):
        node.body = _placed(ast.BoolOp(ast.Or(), [probe, node.body]), node.body)
        return
    for _, siblings in ast.iter_fields(path[depth - 1]):
        if isinstance(siblings, list) and node in siblings:
            siblings.insert(siblings.index(node), _placed(ast.Expr(probe), node))


def _keep_names(function: Any, names: set[str]) -> None:
    """Mention the names in dead code, since a function's new code must close over the same variables."""
    if not names:
        return
    mention = ast.Tuple([ast.Name(name, ast.Load()) for name in sorted(names)], ast.Load())
    if isinstance(function, ast.Lambda):
        function.body = _placed(ast.IfExp(ast.Constant(True), function.body, mention), function.body)
    else:
        function.body.append(_placed(ast.If(ast.Constant(False), [ast.Expr(mention)], []), function.body[-1]))


def _placed(new: Any, old: Any) -> Any:
    return ast.fix_missing_locations(ast.copy_location(new, old))
