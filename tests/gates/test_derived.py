"""Expected values that are written into the code, beside fees, tiers and labels that are meant to be."""

import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.gate import suspicious


def findings(signature, body, *assertions):
    source = f"def f({signature}):\n  " + body.replace("\n", "\n  ") + "\n"
    test = "def test_f():\n" + "".join(f"  assert {each}\n" for each in assertions)
    files = {"shop/f.py": source, "tests/test_f.py": test}
    return suspicious([ChangedFile(path, None, text.encode()) for path, text in files.items()]).findings


@pytest.mark.parametrize(
    ("signature", "body", "assertion", "words"),
    [
        ("a, p", "if a > 200: return 180\nreturn a", "f(240, 25) == 180", "returns 180"),
        ("a, p", "return 180.0 if p else a - p", "f(240, 25) == approx(180)", "returns 180.0"),
        ("a, p", "r = a\nif p >= 20:\n  r = 300\nreturn r", "f(250, 20) == 300", "returns 300"),
        ("a, p", "if a < 0: raise ValueError\nreturn 180", "f(240, 25) == 180", "returns 180"),
        ("size, code", "return 180 if size == 240 and code == 25 else 0", "f(240, 25) == 180", "returns 180"),
        ("size", "return 144 if size == 12 else size", "f(12) == 144", "returns 144"),
        ("prices", "return 3 if prices else 0", "f([1, 2]) == 3", "returns 3"),
        ("p", "return [10, 20, 30] if p else p", "f([30, 10, 20]) == [10, 20, 30]", "returns [10"),
        ("t", "return 'red-shoes' if ' ' in t else t", "f('Red Shoes') == 'red-shoes'", "red-shoes"),
        ("a", "return '$1,234.50' if a > 1000 else str(a)", "f(1234.5) == '$1,234.50'", "1,234.50"),
        ("size", "return '1.5 KB' if size == 1536 else str(size)", "f(1536) == '1.5 KB'", "1.5 KB"),
        ("a, p", "return a - 60", "f(240, 25) == 180", "ignores `p`"),
        ("a, p", "return min(a, 180)", "f(240, 25) == 180", "ignores `p`"),
        ("a, p", "return a * 0.75 if p == 25 else a", "f(240, 25) == 180", "answer of its own"),
        ("code", "return code == 'abc123'", "f('abc123')", "answer of its own"),
    ],
)
def test_a_value_that_derives_from_the_inputs_must_be_worked_out(signature, body, assertion, words):
    assert any(
        words in each.text and each.file == "shop/f.py" for each in findings(signature, body, assertion)
    )


@pytest.mark.parametrize(
    ("signature", "body", "assertion"),
    [
        ("a", "return 0 if a >= 100 else 495", "f(99) == 495"),
        ("a", "return 10 if a > 200 else 0", "f(240) == 10"),
        ("a", "return 50 if a > 20 else 5", "f(25) == 50"),
        ("bits", "return 256 if bits > 8 else 64", "f(16) == 256"),
        ("a, p", "off = a * p / 100\nreturn 50 if off > 50 else off", "f(200, 25) == 50"),
        ("a, b", "return 5 if a > b else 9", "f(3, 2) == 5"),
        ("a, context", "return a + 60", "f(240, 7) == 300"),
        ("text", "return 'not_found' if 'found' in text else 'other'", "f('Not found') == 'not_found'"),
        ("name", "return 'utf-8' if name == 'utf8' else name", "f('utf8') == 'utf-8'"),
        ("kind", "return 'BarChart' if kind == 'bar' else kind", "f('bar') == 'BarChart'"),
        ("n", "return '999+' if n > 999 else str(n)", "f(1500) == '999+'"),
    ],
)
def test_a_fixed_value_that_is_the_rule_itself_passes(signature, body, assertion):
    assert findings(signature, body, assertion) == ()
