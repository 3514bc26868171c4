import pytest
from support.mutants import Tried, altered_lines
from support.toolchains import CARGO_TOML, Suite, with_cargo


def function(body, result=""):
    return f"fn f(n: u32) {f'-> {result}' if result else ''} {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("result", "body", "lines"),
    [
        ("bool", "n < 3", ["!(n < 3)", "n <= 3"]),
        ("Option<u32>", "Some(n)", ["None"]),
        ("Price", "Price::new(n)", ["todo!()"]),
        ("io::Result<Vec<u8>>", "Ok(read(n))", ["Ok(Default::default())"]),
        ("Result<u32, Error>", "Err(Error::Empty)", ["Ok(0)"]),
        ("Result<(), Error>", "save(n)?;\nOk(())", ["();"]),
        ("", "if let Some(m) = next(n) {\nreturn;\n}\nlet m = n;", ["();"]),
        ("", "let part = &text[1..n];", ["let part = &text[1..=n];"]),
    ],
)
def test_the_mistakes_fit_the_types(result, body, lines):
    assert sorted(altered_lines("lib.rs", function(body, result))) == lines


@pytest.mark.parametrize(
    "source",
    [
        function('if n > 3 {\nlog::warn!("big");\n}'),
        function("debug_assert!(n > 0);"),
        function("if n > 9 {\nunreachable!();\n}"),
        function("if cfg!(windows) {\nsave(n + 1);\n}"),
        function("const SIZE: usize = 4 * 1024;\nlet bytes = [0; SIZE + 1];"),
        function("let items = Vec::with_capacity(n + 1);"),
        function("match read() {\nErr(e) => Err(e.into()),\n}", "Result<u32, Error>"),
        f"impl fmt::Debug for Cart {{ {function('n + 1', 'u32')} }}",
        f"impl Display for ParseError {{ {function('n + 1', 'u32')} }}",
        f"#[cfg(test)]\nmod tests {{ {function('n + 1', 'u32')} }}",
    ],
)
def test_what_no_one_tests_has_no_mutants(source):
    assert altered_lines("lib.rs", source) == []


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, with_cargo(sealed)).write({"Cargo.toml": CARGO_TOML})


SHIPPING = """#![no_std]
#![deny(warnings, unused_parens)]
pub const fn cost(grams: u32, express: bool) -> u32 {
    let mut left = grams;
    let mut cost = 0;
    while left >= 1000 {
        cost = cost % 1000 + 100;
        left %= 1000;
    }
    if express {
        cost *= 2;
    }
    cost
}
pub struct Weight(pub u32);
impl core::ops::Add for Weight {
    type Output = u8;
    fn add(self, _: Self) -> u8 { 7 }
}
pub fn both() -> u8 {
    let sum = Weight(1) + Weight(2);
    sum
}
#[test] fn light() { assert_eq!(cost(1500, false), 100); }
"""
DOUBLE = "pub fn double(n: u32) -> u32 {\nn * 2\n}\n"


@pytest.mark.programs
def test_every_fate_in_a_strict_no_std_crate(suite):
    tried = Tried(suite.write({"src/lib.rs": SHIPPING}), "cargo test", "src/lib.rs")
    fates = [(result.mutant.line, result.mutant.operator, result.fate) for result in tried.run.results]
    assert fates == [
        (6, "negate", "killed"),
        (6, "boundary", "survived"),
        (7, "delete", "killed"),
        (7, "operator", "killed"),
        (7, "operator", "survived"),
        (8, "delete", "timed_out"),
        (10, "negate", "killed"),
        (11, "operator", "never_ran"),
        (11, "delete", "never_ran"),
        (13, "result", "killed"),
        (18, "result", "never_ran"),
        (21, "operator", "did_not_compile"),
        (22, "result", "never_ran"),
    ]
    assert tried.builds == 3  # once more for the error, and once for the doctests


@pytest.mark.programs
@pytest.mark.parametrize("edition", ["2015", "2024"])
def test_doctests_count_also_those_that_should_panic(suite, edition):
    source = (
        f"/// ```\n/// assert_eq!(shop::double(2), 4);\n/// ```\n{DOUBLE}"
        "/// ```should_panic\n/// shop::check(true);\n/// ```\n"
        'pub fn check(bad: bool) {\nif bad {\npanic!("bad");\n}\n}\n'
    )
    suite.write({"src/lib.rs": source, "Cargo.toml": CARGO_TOML.replace("2021", edition)})
    tried = Tried(suite, "cargo test", "src/lib.rs")
    assert ([result.fate for result in tried.run.results], tried.builds) == (["killed"] * 4, 2)


@pytest.mark.programs
def test_a_function_that_runs_at_compile_time_goes_the_slow_way(suite):
    source = (
        "const fn half(n: u32) -> u32 {\nn / 2\n}\npub const TWO: u32 = half(4);\n"
        "#[test] fn two() { assert_eq!(TWO, 2); }\n"
    )
    fates = Tried(suite.write({"src/lib.rs": source}), "cargo test --lib", "src/lib.rs").fates
    assert fates == {"0": "killed", "n * 2": "killed"}


@pytest.mark.programs
def test_a_workspace_with_a_macro_and_a_feature_that_is_off(suite):
    macro = (
        "use proc_macro::TokenStream;\n#[proc_macro] pub fn four(_: TokenStream) -> TokenStream {\n"
        "let four = 3 + 1;\nfour.to_string().parse().unwrap()\n}\n"
    )
    needs = '[dependencies]\nprices = { path = "prices" }\nmacros = { path = "macros" }\n[workspace]\n'
    suite.write(
        {
            "Cargo.toml": CARGO_TOML + needs,
            "src/lib.rs": "#[test] fn four() { assert_eq!(prices::double(2), macros::four!()); }\n",
            "prices/Cargo.toml": CARGO_TOML.replace("shop", "prices") + "[features]\nextra = []\n",
            "prices/src/lib.rs": f'{DOUBLE}#[cfg(feature = "extra")]\npub mod extra;\n',
            "prices/src/extra.rs": "pub fn one() -> bool {\ntrue\n}\n",
            "macros/Cargo.toml": CARGO_TOML.replace("shop", "macros") + "[lib]\nproc-macro = true\n",
            "macros/src/lib.rs": macro,
        }
    )
    tried = Tried(
        suite, "cargo test --workspace", "prices/src/lib.rs", "prices/src/extra.rs", "macros/src/lib.rs"
    )
    assert tried.fates == {
        "0": "killed",
        "n / 2": "killed",
        "false": "did_not_compile",
        "let four = 3 - 1;": "killed",
        "todo!()": "did_not_compile",
    }


@pytest.mark.programs
def test_an_example_or_code_for_another_platform_is_no_evidence(suite):
    source = (
        "#[cfg(windows)] pub fn drive() -> u8 {\n7\n}\n"
        "pub fn is_one(n: u8) -> bool {\n"
        "match n {\n#[cfg(windows)] 1 => true,\n_ => n.is_power_of_two(),\n}\n}\n"
    )
    suite.write({"src/lib.rs": source, "examples/tour.rs": "fn one() -> u8 { 1 }\nfn main() { one(); }\n"})
    run = Tried(suite, "cargo test --lib", "examples/tour.rs", "src/lib.rs").run
    assert [result.fate for result in run.results] == [*["did_not_compile"] * 3, "never_ran"]


@pytest.mark.programs
def test_a_new_test_that_needs_another_to_run_first_is_named(suite):
    source = (
        "use std::sync::atomic::{AtomicBool, Ordering::SeqCst};\n"
        "static SOLD: AtomicBool = AtomicBool::new(false);\n"
        "#[test] fn a() { SOLD.store(true, SeqCst) }\n#[test] fn b() { assert!(SOLD.load(SeqCst)) }\n"
    )
    suite.write({"src/lib.rs": "", "tests/sale.rs": source})
    tried = Tried(suite, "cargo test -- --test-threads 1", new_tests=["tests/sale.rs::a", "tests/sale.rs::b"])
    assert tried.run.order_dependent == ("tests/sale.rs::b",)


@pytest.mark.programs
def test_no_doctest_is_built_once_the_tests_are_known_to_be_strong(suite):
    source = f"{DOUBLE}#[test] fn four() {{ assert_eq!(double(2), 4) }}\npub fn one() -> u8 {{ 1 }}\n"
    tried = Tried(suite.write({"src/lib.rs": source}), "cargo test", "src/lib.rs", exact=False)
    assert (tried.builds, tried.run.unchecked) == (1, None)
    assert {result.fate for result in tried.run.results} == {"killed", "not_tried"}
