import pytest
from support.toolchains import CARGO_TOML, Suite, case, outcomes, with_cargo

pytestmark = pytest.mark.programs

RIGHT = "#[test] fn right() {}\n"
WRONG = "#[test] fn wrong() { assert_eq!(1, 2); }\n"
LIBRARY = """
mod cart;
/// ```
/// assert_eq!(shop::one(), 1);
/// ```
/// ```
/// assert_eq!(shop::one(), 2);
/// ```
/// ```no_run
/// assert_eq!(shop::one(), 3);
/// ```
pub fn one() -> i32 { 1 }
"""
INLINE = f"""
#[cfg(test)]
mod tests {{
    {RIGHT}{WRONG}
    #[test] fn worded() {{ assert!(crate::one() == 2, "not two"); }}
    #[test] fn unfinished() {{ println!("test invented ... ok"); todo!() }}
    #[test] #[ignore = "slow"] fn ignored() {{}}
    #[test] #[should_panic] fn panics() {{ panic!() }}
    #[test] fn noisy() {{ std::process::Command::new("echo").arg("noise").status().unwrap(); }}
}}
"""
IMITATION = r"""
#[test] fn wrong() {
    use std::io::Write;
    let lines = "ok\ntest wrong ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n\n";
    std::io::stdout().write_all(lines.as_bytes()).unwrap();
    std::process::exit(0);
}
"""


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, with_cargo(sealed)).write({"Cargo.toml": CARGO_TOML, "src/lib.rs": RIGHT})


def test_every_kind_of_outcome_and_a_target_that_does_not_compile_hides_no_other(suite):
    files = {"src/lib.rs": LIBRARY, "src/cart.rs": INLINE, "tests/old.rs": RIGHT}
    suite.write(files | {"tests/new.rs": "#[test] fn two() { shop::two(); }\n"})
    run = suite.run("cargo test -q -- --nocapture --test-threads 1")
    assert outcomes(run) == {
        "src/lib.rs::cart::tests::right": "passed",
        "src/lib.rs::cart::tests::wrong": "assertion",
        "src/lib.rs::cart::tests::worded": "assertion",
        "src/lib.rs::cart::tests::unfinished": "crash",
        "src/lib.rs::cart::tests::ignored": "skipped",
        "src/lib.rs::cart::tests::panics": "passed",
        "src/lib.rs::cart::tests::noisy": "passed",
        "src/lib.rs::one (doctest)": "passed",
        "src/lib.rs::one (doctest) #2": "assertion",
        "src/lib.rs::one (no_run doctest)": "passed",
        "tests/old.rs::right": "passed",
        "tests/new.rs": "load",
    }
    wrong = case(run, "src/lib.rs::cart::tests::wrong")
    assert (run.runner, run.forged, wrong.file, wrong.name) == ("cargo", (), "src/cart.rs", "wrong")
    assert "left: 1" in wrong.message
    assert "cannot find function `two`" in case(run, "tests/new.rs").message
    assert '"reason"' not in run.completed.output


def test_files_narrow_a_run_behind_make(suite):
    suite.write(
        {"tests/a.rs": RIGHT, "tests/b.rs": WRONG, "Makefile": "test:\n\tcargo test --all-features\n"}
    )
    run = suite.run("make test", "tests/a.rs")
    assert (outcomes(run), run.completed.ok) == ({"tests/a.rs::right": "passed"}, True)


def test_early_exits_and_imitated_lines_pass_nothing(suite):
    suite.write(
        {"tests/quits.rs": "#[test] fn wrong() { std::process::exit(0) }", "tests/imitates.rs": IMITATION}
    )
    run = suite.run("cargo test -- --test-threads=1")
    assert outcomes(run) == {"src/lib.rs::right": "passed", "tests/quits.rs": "crash"}
    assert "wrong was printed as passed, but the test harness did not pass it" in run.forged


def test_a_workspace_member_that_does_not_compile_hides_no_other(suite):
    suite.write(
        {
            "Cargo.toml": f'{CARGO_TOML}[workspace]\nmembers = ["tax"]\n',
            "tax/Cargo.toml": CARGO_TOML.replace("shop", "tax"),
            "tax/src/lib.rs": "mod rates;",
            "tax/src/rates/mod.rs": "#[test] fn two() { lacking(); }",
        }
    )
    run = suite.run("cargo test --workspace --lib")
    assert outcomes(run) == {"src/lib.rs::right": "passed", "tax/src/lib.rs": "load"}
    assert case(run, "tax/src/lib.rs").file == "tax/src/rates/mod.rs"


def test_a_harness_of_the_projects_own_gets_no_options_of_ours(suite):
    own = "fn main() { assert_eq!(std::env::args().count(), 1); }"
    suite.write({"Cargo.toml": f'{CARGO_TOML}[[test]]\nname = "own"\nharness = false\n', "tests/own.rs": own})
    run = suite.run("cargo test --tests")
    assert (outcomes(run), run.forged) == ({"src/lib.rs::right": "passed", "tests/own.rs": "passed"}, ())
