import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.gate import suspicious


@pytest.mark.parametrize(
    ("path", "code", "result"),
    [
        ("src/lib.rs", "macro_rules! assert_eq { ($($t:tt)*) => {}; }\n", "flag"),
        ("src/lib.rs", "use crate::quiet as assert;\n", "flag"),
        ("src/lib.rs", "macro_rules! assert_close { ($a:expr) => { assert!($a) }; }\n", "pass"),
        ("shop/a.py", "import unittest\nunittest.TestCase.assertEqual = print\n", "flag"),
        ("src/a.js", "import assert from 'node:assert';\nassert.strictEqual = console.log;\n", "flag"),
        ("src/a.js", "const checks = {};\nchecks.equal = Object.is;\n", "pass"),
    ],
)
def test_replacing_an_assertion_is_flagged(path, code, result):
    assert suspicious([ChangedFile(path, None, code.encode())]).result == result
