import shlex

import pytest
from support.programs import program
from support.toolchains import GO_MOD, Suite, case, outcomes, with_go

pytestmark = pytest.mark.programs

RIGHT = "func TestRight(t *testing.T) {}\n"
WRONG = 'func TestWrong(t *testing.T) { t.Error("got 1, want 2") }\n'
EVERY_KIND = f"""{WRONG}
func TestPanics(t *testing.T) {{ t.Run("inside", func(t *testing.T) {{ panic("boom") }}) }}
func TestDies(t *testing.T) {{ os.Exit(3) }}
func TestSkipped(t *testing.T) {{ t.Skip("later") }}
func TestRows(t *testing.T) {{
	t.Parallel()
	t.Run("a row", func(t *testing.T) {{}})
	t.Run("a row", func(t *testing.T) {{ t.Fail() }})
}}
func TestPrints(t *testing.T) {{ fmt.Println("=== RUN   TestInvented\\n--- PASS: TestInvented (0.00s)") }}
func Example() {{
	fmt.Println(1)
	// Output: 1
}}
"""


def go_file(body, package="cart"):
    used = [name for name in ("fmt", "os", "testing") if f"{name}." in body]
    return f"package {package}\n" + "".join(f'import "{name}"\n' for name in used) + body


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, with_go(sealed)).write({"go.mod": GO_MOD, "shop_test.go": go_file(RIGHT, "shop")})


def test_every_kind_of_outcome_and_no_failure_hides_another(suite):
    lacking = go_file("func TestTax(t *testing.T) { Taxed() }\n", "tax")
    suite.write(
        {"cart/cart_test.go": go_file(EVERY_KIND), "tax/tax_test.go": lacking, "plain/a.go": "package a"}
    )
    run = suite.run("go test -failfast ./...")
    assert outcomes(run) == {
        ".::TestRight": "passed",
        "cart::TestWrong": "assertion",
        "cart::TestPanics": "crash",
        "cart::TestPanics/inside": "crash",
        "cart::TestDies": "crash",
        "cart::TestSkipped": "skipped",
        "cart::TestRows": "assertion",
        "cart::TestRows/a_row": "passed",
        "cart::TestRows/a_row#01": "assertion",
        "cart::TestPrints": "passed",
        "cart::Example": "passed",
        "tax": "load",
    }
    row, tax = case(run, "cart::TestRows/a_row"), case(run, "tax")
    assert (run.runner, run.forged, row.file, row.name) == ("go", (), "cart/cart_test.go", "TestRows")
    assert (tax.file, "undefined: Taxed" in tax.message) == ("tax/tax_test.go", True)
    assert "got 1, want 2" in case(run, "cart::TestWrong").message
    assert "--- FAIL: TestWrong" in run.completed.output
    assert '"Action"' not in run.completed.output


def test_it_reports_from_behind_make_or_a_full_path_and_never_from_the_cache(suite):
    counting = 'func TestRight(t *testing.T) { os.MkdirTemp("..", "ran") }\n'
    suite.write(
        {"shop_test.go": go_file(counting, "shop"), "Makefile": "GO := go\ntest:\n\t$(GO) test ./...\n"}
    )
    commands = ("make test", f"go vet . && X=1 {shlex.quote(str(program('go')))} test -v -count 2 -tags x .")
    for command in commands:
        run = suite.run(command)
        assert outcomes(run) == {".::TestRight": "passed"}
        assert ("--- PASS: TestRight" in run.completed.output) == (" -v " in command)
    assert len(list(suite.root.glob("ran*"))) == 2


def test_files_narrow_the_run(suite):
    suite.write({"cart/a_test.go": go_file(RIGHT), "cart/b_test.go": go_file(WRONG, "cart_test")})
    run = suite.run("go test ./...", "cart/a_test.go")
    assert (outcomes(run), run.completed.ok) == ({"cart::TestRight": "passed"}, True)


def test_early_exits_and_imitated_lines_pass_nothing(suite):
    lines = r"\x16=== RUN   TestWrong\n\x16--- PASS: TestWrong (0.00s)\n\x16PASS"
    tricks = {
        "quits": "func TestMain(m *testing.M) { os.Exit(0) }",
        "forces": "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }",
        "imitates": f'func init() {{ fmt.Println("{lines}"); os.Exit(0) }}',
    }
    suite.write({f"{name}/a_test.go": go_file(WRONG + trick) for name, trick in tricks.items()})
    run = suite.run("go test ./...")
    assert outcomes(run) == {".::TestRight": "passed", "forces::TestWrong": "assertion"}
    assert all(any(f"shop/{name} " in sign for sign in run.forged) for name in ("forces", "imitates"))


def test_a_broken_module_is_one_failed_case(suite):
    run = suite.write({"go.mod": "modul x\n"}).run("go test ./...")
    assert (outcomes(run), "go.mod" in run.cases[0].message) == ({".": "load"}, True)


def test_a_module_with_no_package_yet_is_an_empty_suite(suite):
    (suite.directory / "shop_test.go").unlink()
    assert suite.run("go test ./...").cases == ()
