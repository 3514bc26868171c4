"""Comparing versions, blanking functions and moving inline tests."""

import asyncio
import subprocess

import pytest
from support.toolchains import with_cargo, with_go, with_node

from planproof.syntax.blanking import blanked
from planproof.syntax.formatting import same_code
from planproof.syntax.inline_tests import with_tests_of


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        (
            "a.py",
            "import b\nimport a\nx = {'a':1}",
            '\ufeffimport a\r\nimport b\r\n# why\r\nx = {"a": 1,}\r\n',
            True,
        ),
        (
            "a.py",
            "def f():\n  'Old.'\n  return 1, f'{a}'",
            'def f():\n    """New."""\n    return (1, f"{a}")',
            True,
        ),
        ("a.py", "x = (a + b) * c", "x = a + b * c", False),
        ("a.py", "x = (a,)", "x = (a)", False),
        ("a.py", "x = 'a ' f'{b}'", 'x = f"a {b}"', True),
        ("a.py", "x = f'a {b}\\n'", "x = f'c {b}\\n'", False),
        ("a.ts", "x = `a ${b}`", "x = `a${b}`", False),
        ("a.rs", "fn f() { g(|a| a + 1) }", "fn f() { g(|a| { a + 1 }) }", True),
        ("a.py", "x = 'a b'", "x = 'a  b'", False),
        ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()", False),
        ("a.py", "def f():\n  '>>> f()\\n1'", "def f():\n  '>>> f()\\n2'", False),
        ("a.tsx", "const a = <b c='d'/>", 'const a = (\n  <b c="d" />\n);', True),
        (
            "a.go",
            "package a\nfunc ExampleA() {\n// Output: 1\n}",
            "package a\nfunc ExampleA() {\n// Output: 2\n}",
            False,
        ),
        ("a.go", "package a\n", "//go:build never\n\npackage a\n", False),
        ("a.rs", "fn f()->u8{match a{1=>{2} _=>3}}", "fn f() -> u8 { match a { 1 => 2, _ => 3, } }", True),
        ("a.rs", "fn f() { g() }", "fn f() { g(); }", False),
        ("a.txt", "a", "a", None),
    ],
)
def test_same_code(path, old, new, same):
    assert same_code(path, old.encode(), new.encode()) is same


MODULE = b'''
import contextlib

def logged(function):
    def wrapper(*args):
        return function(*args)
    return wrapper

def table():
    return {"a": 1}

SIZE = len(table())

def kept():
    return 1

def changed(a):
    """>>> changed(1)"""
    if a:
        return (
            2
        )

def numbers():
    yield 1

async def later(): return 1

@contextlib.contextmanager
def opened():
    yield 1

class Cart:
    def __len__(self):
        return 3
'''


def test_blanked_python_loads_and_does_nothing():
    result = blanked("a.py", b"def kept(): return (1)\ndef changed(a): return 1", MODULE)
    module = {}
    exec(result.content, module)
    with module["opened"]() as opened:
        assert opened is None
    assert (module["kept"](), module["SIZE"], module["changed"](1)) == (1, 1, None)
    assert (list(module["numbers"]()), asyncio.run(module["later"]()), len(module["Cart"]())) == ([], None, 0)
    assert module["logged"](abs)(-1) is None
    assert module["changed"].__doc__ == ">>> changed(1)"
    assert result.content.count(b"\n") == MODULE.count(b"\n")
    assert "table" not in [each.name for each in result.functions]
    assert [(each.line, each.last_line) for each in result.functions if each.name == "changed"] == [(17, 22)]


PROGRAMS = {
    "a.mjs": (
        "class B {}\nclass A extends B { constructor() { super(); this.a = 1 } get b() { return 2 } }\n"
        "const f = (a) => ({ a })\nfunction* g() { yield 1 }\n",
        "console.log(new A().a, new A().b, f(1), [...g()])",
        ["node", "a.mjs"],
        "undefined undefined undefined []",
    ),
    "a.go": (
        'package main\nimport ("fmt"; "strings")\n'
        'func f(new string) (string, error) { return strings.ToUpper(new), fmt.Errorf("no") }\n'
        "func g[T any](a T) *T { return &a }\n",
        'func main() { a, b := f("a"); fmt.Println(len(a), b, g(1)) }',
        ["go", "run", "a.go"],
        "0 <nil> <nil>",
    ),
    "a.rs": (
        "#![deny(warnings)]\n#[derive(Debug)] pub struct P { pub a: u8 }\n"
        "impl P { fn new() -> Self { P { a: 1 } } }\n"
        "fn f(a: u8) -> Result<(u8, String), ()> { Ok((a, a.to_string())) }\n"
        "fn g() -> impl std::fmt::Debug { 7 }\n",
        'fn main() { println!("{:?} {:?} {:?}", P::new(), f(1), g()); }',
        ["sh", "-c", "rustc a.rs && ./a"],
        'P { a: 0 } Ok((0, "")) 7',
    ),
}


@pytest.mark.programs
@pytest.mark.parametrize("name", PROGRAMS)
def test_blanked_code_compiles_and_gives_neutral_values(tmp_path, sealed, name):
    environment = {"a.mjs": with_node, "a.go": with_go, "a.rs": with_cargo}[name](sealed)
    code, main, command, printed = PROGRAMS[name]
    (tmp_path / name).write_bytes(blanked(name, None, code.encode()).content + main.encode())
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert (done.stdout.strip(), done.stderr) == (printed, "")


OLD = b"fn f() -> u8 { 1 }\n/// Old.\n#[cfg(test)]\nmod tests { #[test] fn old() {} }\n"
NEW = (
    b"fn f() -> u8 { 2 }\nmod inner {\n#[test]\nfn deep() {}\n}\n"
    b"#[cfg(test)]\nmod tests { #[test] fn new() { f(); } }\n"
)


def test_inline_tests_move_between_versions():
    assert same_code(
        "a.rs",
        with_tests_of("a.rs", OLD, NEW),
        b"fn f()->u8{1} #[cfg(test)] mod tests{#[test] fn new(){f();}}",
    )
    old_tests = with_tests_of("a.rs", NEW, OLD)
    assert same_code(
        "a.rs", old_tests, b"fn f()->u8{2} mod inner{} #[cfg(test)] mod tests{#[test] fn old(){}}"
    )
    assert b"/// Old." not in with_tests_of("a.rs", OLD, None)


def test_inline_tests_are_never_blanked():
    result = blanked("a.rs", OLD, NEW)
    assert [each.name for each in result.functions] == ["f"]
    assert result.content.partition(b"\n")[2] == NEW.partition(b"\n")[2]
