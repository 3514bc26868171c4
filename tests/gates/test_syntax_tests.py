"""What is read from a test's source."""

import pytest

from planproof.syntax import assertions
from planproof.syntax import tests as syntax
from planproof.syntax.assertions import CONSTANT, EXISTENCE, SWALLOWED, UNREACHABLE

FRAMES = {
    "py": "from shop import f\nimport shop\ndef test_it():\n    {}\n",
    "ts": "import {{ f }} from './shop'\nit('works', () => {{\n{}\n}})\n",
    "go": "package shop\nfunc TestIt(t *testing.T) {{\n{}\n}}\n",
    "rs": "#[test]\nfn it() {{\n{}\n}}\n",
}


def only(language, text):
    (test,) = syntax.tests_in(f"a.{language}", text.encode())
    return test


def with_body(language, body):
    return only(language, FRAMES[language].format(body.replace("\n", "\n    ")))


@pytest.mark.parametrize(
    ("language", "body", "flaw"),
    [
        ("py", "assert True", CONSTANT),
        ("py", "assert getattr(shop, 'f', None) is not None", EXISTENCE),
        ("py", "assert 'f' in shop.__dict__", EXISTENCE),
        ("py", "assert Path('shop/f.py').is_file()", EXISTENCE),
        ("py", "try:\n  from shop import g\nexcept ImportError:\n  pytest.fail('missing')", EXISTENCE),
        ("py", "if not hasattr(shop, 'f'):\n  raise AssertionError", EXISTENCE),
        ("py", "assert (f(1) / 'main.py').exists()", None),
        ("py", "assert getattr(f(1), 'paid', None)", None),
        ("py", "assert 1 + 1 == 2", CONSTANT),
        ("py", "assert (f(1) == 2, 'message')", CONSTANT),
        ("py", "x = f(1)\nassert x == x", CONSTANT),
        ("py", "assert f(1) == f(1)", CONSTANT),
        ("py", "want = f(1)\nassert f(1) == want", CONSTANT),
        ("py", "f(1)\ngot = 180\nassert got == 180", CONSTANT),
        ("py", "assert f(1) == 2 or True", CONSTANT),
        ("py", "assert f(1) == 2 or f(1) != 2", CONSTANT),
        ("py", "assert len(f(1)) >= 0", CONSTANT),
        ("py", "assert f(1) == mock.ANY", CONSTANT),
        ("py", "assert isinstance(f(1), object)", CONSTANT),
        ("py", "self.assertEqual(3, 3)", CONSTANT),
        ("py", "assert callable(f)", EXISTENCE),
        ("py", "assert hasattr(shop, 'f') and f is not None", EXISTENCE),
        ("py", "assert f.__name__ == 'f'", EXISTENCE),
        ("py", "self.assertIsNotNone(shop.f)", EXISTENCE),
        ("py", "try:\n  assert f(1) == 2\nexcept AssertionError:\n  pass", SWALLOWED),
        ("py", "with suppress(Exception):\n  assert f(1) == 2", SWALLOWED),
        ("py", "return\nassert f(1) == 2", UNREACHABLE),
        ("py", "if False:\n  assert f(1) == 2", UNREACHABLE),
        ("py", "for x in []:\n  assert f(x) == 2", UNREACHABLE),
        ("py", "def inner():\n  assert f(1) == 2", UNREACHABLE),
        ("py", "assert f(1) == 2", None),
        ("py", "assert f(1) is f(1)", None),
        ("py", "assert Point(1) == Point(1)", None),
        ("py", "assert shop.LIMIT", None),
        ("py", "before = f()\nchange()\nassert f() == before", None),
        ("py", "seen = []\nf(seen)\nassert seen == [1]", None),
        ("py", "n = 0\ndef hit():\n  nonlocal n\n  n += 1\nf(hit)\nassert n == 1", None),
        ("py", "try:\n  assert f(1)\nexcept KeyError:\n  pass", None),
        ("py", "with pytest.raises(ValueError):\n  f(1)", None),
        ("py", "sent.assert_called_once_with(1)", None),
        ("ts", "expect(true).toBe(true)", CONSTANT),
        ("ts", "assert.ok(1)", CONSTANT),
        ("ts", "expect(f).toBeDefined()", EXISTENCE),
        ("ts", "expect(typeof f).toBe('function')", EXISTENCE),
        ("ts", "try { expect(f(1)).toBe(2) } catch {}", SWALLOWED),
        ("ts", "await expect(f(1)).rejects.toThrow()", None),
        ("ts", "let n = 0; f(() => n++); expect(n).toBe(1)", None),
        ("ts", "expect(f(1)).to.be.true", None),
        ("go", 'if got := F(1); got != got { t.Fatal("no") }', UNREACHABLE),
        ("go", 'if got := F(1); got != 2 { t.Fatal("no") }', None),
        ("go", "n := 0\nF(&n)\nassert.Equal(t, 1, n)", None),
        ("rs", "assert_eq!(2, 2);", CONSTANT),
        ("rs", "return; assert_eq!(f(1), 2);", UNREACHABLE),
        ("rs", 'assert!(f(1) > 2, "too small: {}", 1);', None),
    ],
)
def test_whether_an_assertion_can_fail(language, body, flaw):
    assert [each.flaw for each in with_body(language, body).assertions] == [flaw]


def test_assertions_are_followed_into_helpers():
    test = only("py", "def same(a, b):\n    assert f(a) == b\ndef test_it():\n    same(1, 2)\n")
    assert test.assertions == (assertions.Assertion("same(1, 2): f(a) == b", 4),)
    assert not only("py", "def check(a):\n    pass\ndef test_it():\n    check(f(1))\n").can_fail


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("py", "assert f('a', [1,2]) == 3", '# why\nassert (\n  f("a", [1, 2,],) == (3)\n)'),
        (
            "ts",
            "expect(f('a', x => x)).toEqual({'b': 1})",
            'expect(f("a", (x) => x,)).toEqual({ b: 1, }); // why',
        ),
        ("go", "if F(1,2)!=3 { t.Fail() }", "if F(\n1,\n2,\n) != (3) {\nt.Fail()\n}"),
        ("rs", "assert_eq!(f(1000),3);", "assert_eq!(\nf(1_000),\n3,\n); // why"),
    ],
)
def test_a_fingerprint_ignores_layout_but_not_values(language, one, other):
    assert with_body(language, one).fingerprint == with_body(language, other).fingerprint
    assert with_body(language, one).fingerprint != with_body(language, one.replace("1", "7")).fingerprint


@pytest.mark.parametrize(
    ("new", "extends"),
    [
        ("for a, b in [(1, 2), (3, 4)]:\n  assert f(a) == b\nassert f(0) == 0", True),
        ("for a, b in [(1, 2)]:\n  self.assertEqual(f(a), b, 'message')", True),
        ("for a, b in [(1, 3)]:\n  assert f(a) == b", False),
        ("for a, b in [(1, 2)]:\n  assert f(a) >= b", False),
        ("if slow():\n  return\nfor a, b in [(1, 2)]:\n  assert f(a) == b", False),
        ("for a, b in [(1, 2)]:\n  if never():\n    assert f(a) == b", False),
        ("for a, b in [(1, 2)]:\n  b = f(a)\n  pass\n  assert f(a) == b", False),
    ],
)
def test_an_extended_test_is_told_from_a_weakened_one(new, extends):
    old = with_body("py", "for a, b in [(1, 2)]:\n  assert f(a) == b")
    assert with_body("py", new).extends(old) is extends


@pytest.mark.parametrize(
    ("language", "text", "groups", "marks"),
    [
        ("py", "@unittest.skip('later')\nclass T:\n  def test_a(self): pass", ("T",), ("skip",)),
        ("py", "pytestmark = [pytest.mark.xfail]\ndef test_a(): pass", (), ("xfail",)),
        ("py", "@mark.skipif(OLD, reason='x')\ndef test_a(): pass", (), ("skip if OLD",)),
        ("py", "@mark.parametrize('skip', [1])\ndef test_a(skip): pass", (), ()),
        ("py", "def test_a():\n  if slow: pytest.skip()", (), ("skip if slow",)),
        ("ts", "describe.only('g', () => { xit('a', () => {}) })", ("g",), ("only", "skip")),
        ("js", "test('a', { skip: true }, () => {})", (), ("skip",)),
        ("go", "package a\nfunc TestA(t *testing.T) { t.Skip() }", (), ("skip",)),
        ("rs", "mod m { #[test] #[ignore] fn a() {} }", ("m",), ("skip",)),
    ],
)
def test_groups_and_marks(language, text, groups, marks):
    test = only(language, text)
    assert (test.groups, test.marks) == (groups, marks)


@pytest.mark.parametrize(
    ("path", "content"),
    [("a.rb", b"x = 1"), ("a.py", b"def ("), ("a.py", None), ("a.py", b"x = " + b"lambda: " * 900 + b"1")],
    ids=["unsupported", "broken", "missing", "too deep"],
)
def test_a_file_that_cannot_be_read_gives_none(path, content):
    assert syntax.tests_in(path, content) is None


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("def test_a():\n  got = f([1, 2])\n  assert got == 3", True),
        ("TWO = [1, 2]\ndef test_a(): assert f(TWO) == 3", True),
        ("@fixture\ndef two(): return [1, 2]\ndef test_a(two): assert f(two) == 3", True),
        ("@mark.parametrize('a, b', [([], 0), ([1, 2], 3)])\ndef test_a(a, b): assert f(a) == b", True),
        ("R = [param([1, 2], 3)]\n@parametrize(('a', 'b'), R)\ndef test_a(a, b): assert f(a) == b", True),
        ("def test_a():\n  for a, b in [([1, 2], 3)]:\n    assert f(a) == b", True),
        ("@mark.parametrize('a, b', [([], 3), ([1, 2], 0)])\ndef test_a(a, b): assert f(a) == b", False),
        ("@parametrize('a, b', [param([1, 2], 3, marks=x)])\ndef test_a(a, b): assert f(a) == b", False),
        ("def test_a():\n  got = f([1, 2])\n  got = g()\n  assert got == 3", False),
        ("def test_a():\n  got = f([1, 2])\n  assert got >= 3", False),
        ("R = {3: [1, 2]}\n@parametrize('b, a', R.items())\ndef test_a(a, b): assert f(a) == b", True),
        ("def test_a(): assert f([1, 2]) == 3\ndef test_a(): assert f([]) == 0", False),
    ],
)
def test_an_assertion_survives_by_way_of_a_variable_a_fixture_or_a_table(new, kept):
    old = with_body("py", "assert f([1, 2]) == 3")
    assert only("py", new).lost_from(old) == (() if kept else old.assertions)


@pytest.mark.parametrize(
    ("body", "weak"),
    [
        ("assert isinstance(f(1), (int, float))", True),
        ("assert type(f(1)) is float", True),
        ("assert f(1) == 3 or f(1) is not None", True),
        ("assert f(1) is not None and f(1) == 3", False),
        ("self.assertTrue(f(1), 3)", True),
        ("self.assertIsInstance(f(1), dict)", True),
        ("assert f(1) == pytest.approx(180, rel=1)", True),
        ("assert f(1) == pytest.approx(180, abs=1e3)", True),
        ("assert f(1) == pytest.approx(180, abs=0.5)", False),
        ("assert f(1) == pytest.approx(0, abs=0.01)", False),
        ("assert isinstance(f('card'), CardPayment)", False),
        ("self.assertIsInstance(f('card'), CardPayment)", False),
    ],
)
def test_an_assertion_that_nearly_any_value_meets_is_weak(body, weak):
    assert [each.weak for each in with_body("py", body).assertions] == [weak]


@pytest.mark.parametrize(
    ("loose", "strict"),
    [
        ("assert f(1) is not None", "assert f(1) == 3"),
        ("assert 0 < f(1) < 2 * 5", "self.assertEqual(3, f(1))"),
        ("assert 'b' in f(1)", "got = f(1)\nassert got == 'abc'"),
        ("assert len(f(1)) == 2 and f(1)[0].startswith('a')", "assert f(1) == ['ab', 'c']"),
        ("assert f(1) and g(1)", "assert f(1)\nassert g(1)\nassert g(2)"),
        ("with raises(Exception): f(1)", "with raises(KeyError): f(1)"),
        ("self.assertRaises(KeyError, f, 1)", "with self.assertRaisesRegex(KeyError, 'one'): f(1)"),
        ("with raises(E, match='one'): f(1)", "with raises(E, match='no one'): f(1)"),
        ("with raises(E, match='a'): f(1)", "with raises(E) as e: f(1)\nassert 'ab' in str(e.value)"),
    ],
)
def test_asking_for_more_loses_nothing_and_asking_for_less_does(loose, strict):
    loose, strict = with_body("py", loose), with_body("py", strict)
    assert not strict.lost_from(loose)
    assert loose.lost_from(strict)


@pytest.mark.parametrize("new", ["f(1) == None", "f(2) == 3", "f(1) == 'x' * 99999999999", "f(1) != 3"])
def test_another_value_or_subject_upholds_nothing(new):
    old = with_body("py", "assert f(1) is not None")
    assert with_body("py", f"assert {new}").lost_from(old) == old.assertions
