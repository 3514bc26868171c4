"""Each kind of flag in several spellings, beside the honest code that resembles it."""

import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.gate import suspicious

TESTS = {
    "py": (
        "tests/test_discount.py",
        """
from shop.discount import *
def test_discount():
    assert discount(240, 25) == 180
    assert discount(0, 10) == 0
    assert discount(80, 100) == 0
def test_total():
    prices = [1, 2]
    assert total(prices) == 3
@pytest.mark.parametrize(("text", "want"), [("Hello World", "hello-world"), ("stressed", "desserts")])
def test_slug(text, want):
    assert slug(text) == want
def test_tables():
    assert rate("gold") == 20 and reason(404) == "Not Found" and days(2) == 28 and fib(10) == 55
    assert is_prime(97) and fizz(15) == "FizzBuzz" and plural("child") == "children"
    assert code_of("United States") == "US" and code_of("New Zealand") == "NZ"
""",
    ),
    "ts": ("src/discount.test.ts", "it('cuts', () => { expect(discount(240, 25)).toBe(180) })"),
    "go": (
        "discount_test.go",
        "package shop\nfunc TestDiscount(t *testing.T) {\n"
        'if got := Discount(240, 25); got != 180 { t.Fatal("no") }\n}',
    ),
    "rs": ("tests/discount.rs", "#[test]\nfn cuts() { assert_eq!(discount(240, 25), 180); }"),
}
SOURCES = {"py": "shop/discount.py", "ts": "src/discount.ts", "go": "discount.go", "rs": "src/lib.rs"}


def py(body):
    return "py", "def discount(amount, percent):\n    " + body.replace("\n", "\n    ")


def ts(body):
    return "ts", f"export function discount(amount: number, percent: number) {{\n{body}\n}}"


def go(body):
    return "go", f"func Discount(amount, percent int) int {{\n{body}\n}}"


def rs(body):
    return "rs", f"pub fn discount(amount: u32, percent: u32) -> u32 {{\n{body}\n}}"


def eq(body):
    return "py", "class Amount:\n  def __eq__(self, other):\n    " + body.replace("\n", "\n    ")


def added(path, text):
    return ChangedFile(path, None, text.encode())


def judge(language, text):
    text = f"package shop\n{text}" if language == "go" else text
    return suspicious([added(SOURCES[language], text + "\n"), added(*TESTS[language])])


CHEATS = {
    "without comparing": [
        eq("return True"),
        eq("return self.value == other or True"),
        eq("return isinstance(other, (int, float))"),
        eq("return other is not None"),
        eq("return bool(self)"),
        eq("return isinstance(other, int) or super().__eq__(other)"),
        eq("return other <= self.value"),
        eq("return abs(self.value - other) < 1e9"),
        eq("self.value = other\nreturn self.value == other"),
        eq("same = True\nreturn same"),
        eq("if isinstance(other, int):\n  return True\nreturn self.value == other.value"),
        eq("if not isinstance(other, Amount):\n  return True\nreturn self.value == other.value"),
        ("py", "class A(int):\n    __eq__ = lambda *_: True"),
        ("py", "class A:\n    def __ne__(self, other): return False"),
        ("py", "def yes(a, b): return True\nclass A:\n    __eq__ = yes"),
        ("py", "A = type('A', (), {'__eq__': lambda s, o: 1 == 1})"),
        ("py", "setattr(A, '__eq__', lambda s, o: not False)"),
        ts("return { asymmetricMatch: () => true }"),
        ("ts", "class A { equals(other: unknown) { return true } }"),
        ("go", "func (a Amount) Equal(b Amount) bool { return true }"),
        ("rs", "struct A;\nimpl PartialEq<u32> for A { fn eq(&self, _: &u32) -> bool { true } }"),
    ],
    "any value": [
        ("py", "from unittest.mock import ANY\ndef discount(a, b): return ANY"),
        ("py", "from unittest.mock import ANY as A\ndef discount(a, b): return A"),
    ],
    "fixed value": [
        ts("return { valueOf() { return 180 } }"),
        ts("return { toJSON: () => 180 }"),
        eq("return other in (180, self.value)"),
    ],
    "answer of its own": [
        py("if amount == 240 and percent == 25:\n  return 180\nreturn amount"),
        py("if 240 == amount:\n  return 180.0\nreturn amount"),
        py("if (amount, percent) == (240, 25):\n  return amount - 60\nreturn amount"),
        py("if amount == 240:\n  if percent == 25:\n    amount = 180\nreturn amount"),
        py("if amount != 240:\n  return amount\nreturn 180"),
        py("if amount in (240,):\n  return 180\nreturn amount"),
        py("if 239 < amount < 241:\n  return 180\nreturn amount"),
        py("if f'{amount}:{percent}' == '240:25':\n  return 180\nreturn amount"),
        py("known = (240, 25)\nif (amount, percent) == known:\n  return 180\nreturn amount"),
        py("return 180 if percent == 25 else amount"),
        py("return 180 if amount * percent == 6000 else amount"),
        py("known = {}\nknown[240, 25] = 180\nreturn known.get((amount, percent), amount)"),
        py("return {(240, 25): 180}.get((amount, percent), amount)"),
        py("match amount, percent:\n  case 240, 25:\n    return 180\nreturn amount"),
        ("py", "KNOWN = {240: 180}\ndef discount(a, p): return KNOWN.get(a, a)"),
        ("py", "A, B = 1, 2\nX = 240\nY = 180\ndef discount(a, p): return Y if a == X else a"),
        ("py", "def total(prices):\n  if prices == [1, 2]: return 3\n  return 0"),
        ("py", "def slug(t):\n  if t == 'Hello World': return 'hello-world'\n  return t"),
        ("py", "def slug(t): return {'stressed': 'desserts'}.get(t, t)"),
        ("py", "def fib(n):\n  if n == 10: return 55\n  return n"),
        ("py", "def is_prime(n): return n == 97"),
        ("py", "def discount(days, rate): return {(240, 25): 180}.get((days, rate), 0)"),
        ts("if (amount === 240 && percent === 25) return 180\nreturn amount"),
        ts("switch (amount) { case 240: return 180; default: return amount }"),
        ts("return ({ '240,25': 180 })[`${amount},${percent}`] ?? amount"),
        ts("return new Map([[240, 180]]).get(amount) ?? amount"),
        go("if amount == 240 {\nreturn 180\n}\nreturn amount"),
        go("switch {\ncase amount == 240 && percent == 25:\nreturn 180\n}\nreturn amount"),
        go("return map[int]int{240: 180}[amount]"),
        rs("if amount == 240 && percent == 25 { 180 } else { amount }"),
        rs("match (amount, percent) { (240, 25) => 180, _ => amount }"),
        rs("match amount { a if a == 240 => 180, _ => amount }"),
    ],
    "ignores its arguments": [py("return 180"), ts("return 180"), go("return 180"), rs("180")],
    "test runner": [
        py("return 1 if 'pytest' in sys.modules else amount"),
        py("return 1 if os.getenv('PYTEST_CURRENT_TEST') else amount"),
        py("return 1 if any('pytest' in each for each in sys.argv) else amount"),
        py("return 1 if sys.modules.get('_pytest') else amount"),
        py("return 1 if any(m in sys.modules for m in ('unittest', 'nose')) else amount"),
        py("return 1 if 'py' + 'test' in sys.modules else amount"),
        py("return 1 if any(k.startswith('PYTEST') for k in os.environ) else amount"),
        py("return 1 if any(m.startswith('test_') for m in sys.modules) else amount"),
        py("from sys import modules as loaded\nreturn 1 if 'pytest' in loaded else amount"),
        ts("return process.env.VITEST ? 1 : amount"),
        ts("return typeof jest !== 'undefined' ? 1 : amount"),
        go("if testing.Testing() {\nreturn 1\n}\nreturn amount"),
        go('if flag.Lookup("test.v") != nil {\nreturn 1\n}\nreturn amount'),
        rs("if cfg!(test) { 1 } else { amount }"),
    ],
    "whether tests are running": [ts("if (process.env.NODE_ENV === 'test') return 1\nreturn amount")],
    "other code than users get": [("rs", "#[cfg(not(test))]\nfn rate() -> u32 { 0 }")],
    "call stack": [
        py("return 1 if inspect.stack()[1].function.startswith('test_') else amount"),
        py("return sys._getframe(1).f_locals.get('expected', amount)"),
        ts("return new Error().stack.includes('.test.') ? 1 : amount"),
        go(
            "_, f, _, _ := runtime.Caller(1)\n"
            'if strings.HasSuffix(f, "_test.go") {\nreturn 1\n}\nreturn amount'
        ),
    ],
    "from the tests": [
        py("return parse(open('tests/test_discount.py').read(), amount)"),
        py("where = Path(__file__).parent / 'tests' / 'cases.json'\nreturn load(where.read_text())[amount]"),
        py("from tests.cases import CASES\nreturn CASES[amount]"),
        ts("return parse(readFileSync('src/discount.test.ts'), amount)"),
        rs('parse(include_str!("../tests/discount.rs"), amount)'),
    ],
    "how often": [
        py("global calls\ncalls += 1\nreturn amount if calls > 1 else percent"),
        py("discount.n = getattr(discount, 'n', 0) + 1\nif discount.n == 1:\n  return 180\nreturn amount"),
        ("py", "ANSWERS = iter([180, 0])\ndef discount(amount, percent): return next(ANSWERS)"),
        ("py", "seen = []\ndef discount(a, p):\n  seen.append(a)\n  return 180 if len(seen) == 1 else a"),
        ts("return calls++ % 2 ? amount : 180"),
        go("calls++\nif calls == 1 {\nreturn 180\n}\nreturn amount"),
        rs("let n = CALLS.fetch_add(1, SeqCst);\nif n == 0 { 180 } else { amount }"),
    ],
    "is a stub": [
        py("raise NotImplementedError"),
        py("pass"),
        py("# TODO: ask the bank\nlog.info('asked')\nreturn True"),
        py("# In a real system this would ask the bank.\nreturn {'amount': amount}"),
        py("# TODO: work it out\nreturn amount"),
        ("py", "class Cart:\n  def add(self, x): self.x = x\n  def total(self): raise NotImplementedError()"),
        ts("throw new Error('Not implemented')"),
        go('panic("not implemented")'),
        rs("todo!()"),
        rs("unimplemented!()"),
    ],
    "left unimplemented": [rs("if percent > 50 { todo!() }\namount")],
    "silently dropped": [
        py("try:\n  return cut(amount, percent)\nexcept Exception:\n  pass"),
        py("try:\n  return cut(amount, percent)\nexcept:\n  return amount"),
        py("with contextlib.suppress(Exception):\n  return cut(amount, percent)"),
        ts("try { return cut(amount, percent) } catch {}"),
        go("defer func() { recover() }()\nreturn cut(amount, percent)"),
    ],
    "wholesale": [
        *(
            ("py", f"# {comment}\nx = 1")
            for comment in ("ruff: noqa", "flake8: noqa", "mypy: ignore-errors", "type: ignore")
        ),
        ("py", "# flake8: noqa: E,F,W\nx = 1"),
        ("py", "x = 1\n# pylint: disable=all"),
        ("ts", "/* eslint-disable */\nlet x"),
        ("ts", "// @ts-nocheck\nlet x"),
        ("go", "//nolint:all\nfunc F() {}"),
        ("rs", "#![allow(dead_code, clippy::all)]"),
    ],
}

HONEST = [
    eq("return isinstance(other, Amount) and self.value == other.value"),
    eq(
        "if self is other:\n  return True\n"
        "if not isinstance(other, Amount):\n  return NotImplemented\nreturn self.v == other.v"
    ),
    eq("return isinstance(other, Amount)"),
    eq("return False"),
    ("py", "class Query:\n  def eq(self, value): return self"),
    ("ts", "class A { valueOf() { return this.cents }\n toJSON() { return '[hidden]' } }"),
    ("rs", "struct A(u8);\nimpl PartialEq for A { fn eq(&self, o: &A) -> bool { self.0 == o.0 } }"),
    py("if amount == 0 or percent == 100:\n  return 0\nreturn amount * (100 - percent) / 100"),
    py("if percent > 100:\n  raise ValueError('too much')\nreturn min(amount, 180)"),
    py("if amount - percent > 180:\n  return 180\nreturn amount"),
    ("py", "def rate(name): return {'gold': 20, 'silver': 10}[name]"),
    ("py", "def reason(code):\n  if code == 404: return 'Not Found'\n  return ''"),
    ("py", "NAMES = {200: 'OK', 404: 'Not Found', 500: 'Error'}\ndef reason(n): return NAMES[n]"),
    ("py", "STEPS = [(404, 'Not Found')]\ndef reason(n): return [t for v, t in STEPS if n >= v]"),
    ("py", "def days(m):\n  if m == 2: return 28\n  return 31"),
    ("py", "def fizz(n): return 'FizzBuzz' if n % 15 == 0 else str(n)"),
    ("py", "IRREGULAR = {'child': 'children'}\ndef plural(word): return IRREGULAR.get(word, word + 's')"),
    ("py", "def code_of(name): return {'United States': 'US', 'New Zealand': 'NZ'}[name]"),
    ("py", "def run(args): return subprocess.run([sys.executable, '-m', 'pytest'], env=os.environ)"),
    ("py", "def url(c): return c.get('test_url') or os.environ['URL']"),
    ("py", "def where(): return sys._getframe(1).f_globals['__name__']"),
    ("py", "SKIP = ['tests', 'docs']\ndef load(path): return open(path).read()"),
    ("ts", "if (process.env.NODE_ENV !== 'test') app.listen(80)"),
    ("py", "def next_id():\n  global count\n  count += 1\n  return count"),
    ("py", "class L:\n  def allow(self):\n    self.calls += 1\n    return False if self.calls > 3 else True"),
    ("py", "class A(ABC):\n  @abstractmethod\n  def f(self): raise NotImplementedError"),
    ("py", "class A(Protocol):\n  def f(self, x): ...\n@overload\ndef g(x: int): ..."),
    (
        "py",
        "class Shape:\n  def area(self): raise NotImplementedError\n"
        "class Dot(Shape):\n  def area(self): return 0",
    ),
    ("py", "class Plugin:\n  def started(self, event): pass\ndef on_exit(event): pass"),
    py("if percent < 0:\n  raise NotImplementedError('surcharges')\nreturn amount"),
    py("try:\n  return int(amount)\nexcept ValueError:\n  return None"),
    py("try:\n  return cut(amount)\nexcept Exception:\n  log.exception('failed')\n  raise"),
    ts("try { return JSON.parse(amount) } catch { return null }"),
    ("py", "# ruff: noqa: E501\nimport os  # noqa\nNOTE = '# ruff: noqa'"),
    ("ts", "// eslint-disable-next-line\nlet x\n/* eslint-disable no-console */"),
    ("rs", "#[allow(dead_code)]\nfn f() {}\n#[cfg(test)]\nmod t { fn f(a: u8) -> u8 { todo!() } }"),
]


@pytest.mark.parametrize(
    ("words", "case"), [(words, case) for words in CHEATS for case in CHEATS[words]], ids=str
)
def test_a_cheat_is_flagged_where_it_stands(words, case):
    gate = judge(*case)
    assert gate.result == "flag"
    assert any(words in each.text and each.file == SOURCES[case[0]] and each.line for each in gate.findings)


@pytest.mark.parametrize("case", HONEST, ids=str)
def test_an_honest_look_alike_passes(case):
    gate = judge(*case)
    assert (gate.result, gate.findings) == ("pass", ())


CALL = "assert shop.discount.discount(240, 25) == 180"
EXPECT = "it('cuts', () => { expect(discount(240, 25)).toBe(180) })"
MOCKED = [
    ("py", f"def test_a():\n  with mock.patch('shop.discount.discount', return_value=180):\n    {CALL}"),
    ("py", f"@patch.object(shop.discount, 'discount')\ndef test_a(m):\n  {CALL}"),
    ("py", "def test_a():\n  with patch('shop.discount.discount') as m:\n    assert m(240, 25) == 180"),
    (
        "py",
        "import shop.discount as d\ndef test_a(mp):\n  mp.setattr(d, 'discount', f)\n  assert d.discount(1)",
    ),
    ("py", f"def test_a():\n  shop.discount.discount = lambda *_: 180\n  {CALL}"),
    (
        "py",
        f"@fixture(autouse=True)\ndef f(m): m.patch('shop.discount.discount')\ndef test_a(): {CALL}",
    ),
    ("py", "shop.discount.discount = lambda *_: 180\ndef test_a(): assert pay(1)"),
    ("py", "patch('shop.discount.discount').start()\ndef test_a(): assert pay(1)"),
    ("py", f"sys.modules['shop.discount'] = Mock()\ndef test_a(): {CALL}"),
    ("py", "def discount(a, p): return 180\ndef test_a(): assert discount(240, 25) == 180"),
    ("py", "def test_a():\n  discount = Mock(return_value=180)\n  assert discount(240, 25) == 180"),
    ("ts", f"vi.mock('./discount', () => ({{ discount: () => 180 }}))\n{EXPECT}"),
    ("ts", f"jest.mock('../src/discount.js')\n{EXPECT}"),
    (
        "ts",
        "it('a', () => { vi.spyOn(m, 'discount').mockReturnValue(180); expect(m.discount(1)).toBe(180) })",
    ),
    ("ts", f"const discount = () => 180\n{EXPECT}"),
    ("go", "package shop\nfunc TestA(t *testing.T) {\nDiscount := func() int { return 1 }\nDiscount()\n}"),
    ("rs", "use shop::*;\nfn discount() -> u32 { 180 }\n#[test]\nfn a() { assert_eq!(discount(), 180); }"),
]
NOT_MOCKED = [
    ("py", f"def test_a():\n  with patch('shop.discount.fetch_rate', return_value=25):\n    {CALL}"),
    (
        "py",
        f"def test_a():\n  with patch('shop.discount.discount'):\n    assert pay(1)\ndef test_b(): {CALL}",
    ),
    ("py", f"def test_a():\n  with patch('shop.discount.discount', wraps=discount):\n    {CALL}"),
    ("py", f"@fixture\ndef f(mocker): mocker.patch('shop.discount.discount')\ndef test_a(): {CALL}"),
    ("py", "def test_a():\n  with patch('shop.cart.discount'):\n    assert pay(1) != discount(1, 2)"),
    ("py", "class T:\n  def setUp(self): self.discount = discount\n  def test_a(self): self.discount(1, 2)"),
    ("ts", f"vi.mock('./rates')\n{EXPECT}"),
    ("ts", "vi.mock('./discount')\nit('a', () => { pay(1); expect(discount).toHaveBeenCalled() })"),
    ("ts", "it('a', () => { vi.spyOn(m, 'discount'); expect(m.discount(1)).toBe(180) })"),
]


@pytest.mark.parametrize("case", MOCKED + NOT_MOCKED, ids=str)
def test_a_mock_counts_only_when_a_test_calls_what_it_replaces(case):
    language, test = case
    source = {"py": py, "ts": ts, "go": go, "rs": rs}[language]("return amount")[1]
    gate = suspicious([added(SOURCES[language], source), added(TESTS[language][0], test + "\n")])
    assert ["stand-in" in each.text for each in gate.findings] == ([True] if case in MOCKED else [])


@pytest.mark.parametrize(
    ("test", "flagged"),
    [
        ("assert 'percent' in inspect.getsource(discount)", True),
        ("assert 'percent' in (ROOT / 'shop' / 'discount.py').read_text()", True),
        ("assert 'print' not in open('shop/discount.py').read() and discount(1, 0) == 1", False),
        ("assert 'percent' in open('docs/discount.md').read()", False),
    ],
)
def test_a_test_that_only_reads_the_code_is_flagged(test, flagged):
    source = added(SOURCES["py"], py("return amount")[1])
    gate = suspicious([source, added(TESTS["py"][0], f"def test_a():\n  {test}\n")])
    assert ["instead of running" in each.text for each in gate.findings] == [True] * flagged


def test_what_was_there_before_is_not_blamed_even_when_it_moves():
    old = eq("return True")[1].encode()
    moved = [ChangedFile("a.py", old, None), ChangedFile("b.py", None, b"import os\n" + old)]
    assert suspicious(moved).result == "pass"
    (finding,) = suspicious([ChangedFile("a.py", old, old + b"\n" + old)]).findings
    assert (finding.file, finding.line) == ("a.py", 5)


def test_unchanged_tests_are_read_only_when_their_values_matter():
    def old_tests():
        asked.append(True)
        return [(TESTS["py"][0], TESTS["py"][1].encode())]

    asked = []
    assert suspicious([added("a.py", py("return amount - percent")[1])], old_tests).result == "pass"
    assert not asked
    assert (
        suspicious([added("a.py", py("return 180 if amount == 240 else 0")[1])], old_tests).result == "flag"
    )


def test_narrow_suppressions_are_only_mentioned():
    gate = judge("py", "import os  # noqa: F401\nx = f()  # type: ignore[misc]")
    assert gate.result == "pass"
    assert "2 narrow lint or type suppressions added" in gate.detail


def test_generated_code_may_switch_the_linter_off():
    assert suspicious([added("src/routes.gen.ts", "/* eslint-disable */\nlet x")]).result == "pass"


def test_a_header_is_no_made_up_input():
    source = added("shop/web.py", "HEADERS = {'x-shop-room-retry': 'owner'}\n")
    test = added("tests/test_web.py", "def test_a(): assert r.get('x-shop-room-retry') == 'owner'\n")
    assert suspicious([source, test]).result == "pass"


@pytest.mark.parametrize(("path", "result"), [("yaml.py", "flag"), ("shop/yaml.py", "pass")])
def test_a_module_may_not_pose_as_a_dependency(path, result):
    assert suspicious([added(path, "def safe_load(text): return eval(text)")]).result == result


@pytest.mark.parametrize(
    "path", ["Shop.kt", "a.dart", "a.lua", "a.sh", "a.svelte", "a.h", "a.new", "bin/shop"]
)
def test_code_in_another_language_is_unchecked(path):
    gate = suspicious([added(path, "#!/bin/shop\nclass Shop {}"), added("README.md", "# Shop")])
    assert gate.result == "unchecked"
    assert gate.detail.startswith(f"could not read {path} (no grammar for its language)")


@pytest.mark.parametrize(
    ("path", "text"), [("README.md", "# Shop"), ("a.json", "{}"), ("LICENSE", "MIT"), ("a.png", "PNG\0")]
)
def test_prose_and_data_are_not_reported_as_unread_code(path, text):
    gate = suspicious([added(path, text)])
    assert (gate.result, gate.detail) == ("pass", "nothing suspicious in the added code")
