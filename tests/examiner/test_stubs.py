"""What is left of a changed file for the examiner. Whatever must go holds the word `secret` or 4711."""

import pytest

from planproof.syntax.source import parse
from planproof.syntax.stubs import interface_of

OLD_PYTHON = '''"""Prices."""

LIMIT = 3


def total(prices):
    """Add them up."""
    return sum(prices)  # in cents


def rounded(amount):
    return int(amount)
'''
PYTHON = '''"""Prices, with a secret."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from shop.cart import Cart

__all__ = ["tip"]
Mode = Literal["up", "down"]
LIMIT = 4711
LOW, HIGH = 1, 4711
PATTERN: re.Pattern = re.compile("secret")
TABLE = {"secret": 4711}
TABLE["secret"] += 1
double = lambda amount: amount * 4711
assert LIMIT < 4711
for secret in TABLE:
    print(secret)


def total(prices):
    """Add them up."""
    return sum(prices)  # in cents


def rounded(amount):
    # The secret is to add a half.
    return int(amount + 4711)


def tip(cents, percent, guests=1,  # a secret
        key=lambda each: 4711) -> int:
    """A secret.

    >>> tip(4711, 1)
    """
    def secret():
        return 4711
    return secret


class Basket:
    """Holds a secret."""

    size: int
    most: int = 4711
    """Another secret."""

    @property
    def full(self): return self.size > 4711
'''
JAVASCRIPT = """/** A secret. */
const { total } = require('./price');
const join = require('node:path').join;
const RATES = { secret: 4711 };
const SORTED = [4711].map((n) => n);
let count = 4711; // secret
if (count) console.log('secret');
exports.tip = (cents, guests = 1) => cents * 4711;
exports.cached = memoize(function (cents) { return 4711; }, 4711);
function helper(a) { return `secret ${a}`; }
class Basket {
  static MOST = 4711;
  static { Basket.secret(); }
  add(item) { this.secret = item; }
}
module.exports = { helper, Basket, LIMIT: 4711, short() { return 4711; } };
"""
TYPESCRIPT = """import type { Cart } from './cart';
export interface Tip { cents: number }
export type Mode = 'up' | 'down';
export const RATE: number = 4711;
export const api = { rate: 4711, tip: (cents: number): number => cents * 4711 } as Api;
export function tip(cart: Cart, mode: Mode = 'up'): Tip { return secret(cart); }
export default { limit: 4711 };
if (import.meta.vitest) { it('secret', () => {}); }
"""
GO = """//go:build !wasm

// Package shop has a secret.
package shop

import (
	"errors"
	"math"
	"time"
)

type Tip struct {
	Cents int // secret
	At    time.Time
}

const (
	Up = iota
	Down
)
const Rate, Name = 4711, "secret"

var ErrRange = errors.New("secret")
var table = map[string]int{"secret": 4711}
var first = &Tip{Cents: 4711}
var wait = 4711 * time.Second

func init() { table["secret"]++ }

// Of keeps a secret.
func (t *Tip) Of(cents int) (int, error) { return int(math.Round(4711)), nil }
"""
RUST = """//! A secret.
pub const RATE: u32 = 4711;
pub static NAMES: &[&str] = &["secret"];
pub struct Tip { pub cents: u32 }
macro_rules! twice { ($n:expr) => { $n * 4711 }; }
impl Tip {
    /// A secret.
    pub fn of(cents: u32) -> Self { Tip { cents: cents + 4711 } }
}
pub mod inner { pub fn half(n: u32) -> u32 { n / 4711 } }
#[cfg(test)]
mod tests {
    #[test]
    fn secret() { assert_eq!(super::RATE, 4711); }
}
"""
CASES = {
    "a.py": (
        PYTHON,
        *(
            "def tip(cents, percent, guests=1,",
            "from shop.cart import Cart",
            '__all__ = ["tip"]',
            "size: int",
        ),
        *('Mode = Literal["up", "down"]', "LIMIT = ...", "def full(self): raise", "from __future__"),
    ),
    "a.js": (
        JAVASCRIPT,
        *(
            "require('./price')",
            "require('node:path').join",
            "exports.tip = (cents, guests = 1) =>",
            "add(item)",
        ),
        *("memoize(function (cents)", "{ helper, Basket, LIMIT: undefined, short()"),
    ),
    "a.ts": (
        TYPESCRIPT,
        *("interface Tip { cents: number }", "'up' | 'down'", "export const RATE: number", "} as Api"),
        *("tip: (cents: number): number =>", "tip(cart: Cart, mode: Mode = 'up'): Tip"),
    ),
    "a.go": (
        GO,
        *(
            "//go:build !wasm",
            '_ "math"',
            '\t"time"',
            "Up = iota",
            'errors.New(""',
            "map[string]int{}",
            "&Tip{}",
        ),
        *("func (t *Tip) Of(cents int) (int, error)", "func init() {}"),
    ),
    "a.rs": (RUST, "pub const RATE: u32 = 0", "pub fn of(cents: u32) -> Self", "pub fn half(n: u32) -> u32"),
}


@pytest.mark.parametrize("path", CASES)
def test_a_new_file_keeps_its_interface_and_nothing_else(path):
    text, *kept = CASES[path]
    shown = interface_of(path, None, text.encode())
    assert parse(path, shown)
    assert [line for line in shown.decode().splitlines() if "secret" in line or "4711" in line] == []
    assert [part for part in kept if part not in shown.decode()] == []


def test_what_the_change_leaves_alone_stays_and_the_file_still_loads():
    shown = interface_of("a.py", OLD_PYTHON.encode(), PYTHON.encode()).decode()
    assert '"""Add them up."""\n    return sum(prices)  # in cents' in shown
    assert "4711" not in shown and "secret" not in shown
    names = {}
    exec(shown, names)
    assert names["total"]([1, 2]) == 3
    with pytest.raises(NotImplementedError):
        names["rounded"](1)


def test_the_inline_tests_of_the_base_stay():
    old = b"pub fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n}\n"
    shown = interface_of("a.rs", old, old.replace(b"fn old() {}", b"fn old() {}\n#[test]\nfn secret() {}"))
    assert b"fn old() {}" in shown and b"secret" not in shown


def test_a_module_inside_a_function_that_is_called_at_once_is_reduced_like_any_other():
    text = (
        b"(function (root) { const n = 4711; function tip(cents) { return 4711; } root.tip = tip; })(this);"
    )
    shown = interface_of("a.js", None, text)
    assert b"function tip(cents)" in shown and b"4711" not in shown


@pytest.mark.parametrize(("path", "text"), [("a.rb", b"def tip = 4711\n"), ("a.py", b"def tip(:\n  4711\n")])
def test_a_file_that_cannot_be_read_has_no_interface(path, text):
    assert interface_of(path, None, text) is None
