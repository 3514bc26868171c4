import pytest
from support.mutants import Tried, altered_lines
from support.toolchains import GO_MOD, Suite, with_go


def function(body, results="int"):
    return f"package shop\n\nfunc f(n int) {results} {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("results", "body", "lines"),
    [
        ("bool", "return n < 3", ["return !(n < 3)", "return n <= 3"]),
        ("Price", "return price(n)", ["return *new(Price)"]),
        ("(a, b []int)", "return split(n)", ["return nil, nil"]),
        ("(int, error)", "return n, nil", ["return 0, nil"]),
        ("(string, error)", 'return "é", fmt.Errorf("%d", n+1)', ['return "é", nil']),
        ("(*Cart, error)", "return nil, err", []),
        ("*Cart", "if empty {\nreturn nil\n}\nreturn nil", ["", "if (!(empty)) {"]),
        ("", "total := n\n_ = total", []),
        ("", "switch n {\ncase 1:\nsend()\nsend()\n}", ["", ""]),
    ],
)
def test_the_mistakes_fit_the_types(results, body, lines):
    assert sorted(altered_lines("shop.go", function(body, results))) == lines


@pytest.mark.parametrize(
    "body",
    [
        'if n > 3 {\nlog.Printf("big: %d", n+1)\n}',
        's.logger.Info("saved")',
        'if err != nil {\nfile.Close()\nreturn fmt.Errorf("saving: %w", err)\n}',
        'if n < 0 {\npanic("unreachable")\n}',
        'if runtime.GOOS == "windows" {\nn++\n}',
        "const size = 4 * 1024",
        "items := make([]int, 0, n+1)",
        'label := "item " + name + unit',
    ],
)
def test_what_no_one_tests_has_no_mutants(body):
    assert altered_lines("shop.go", function(body, "")) == []


def test_an_error_that_is_handled_or_a_call_that_may_fail_is_not_exempt():
    handled = "if err != nil {\nreturn 0\n}"
    assert altered_lines("shop.go", function(handled)) == ["if (!(err != nil)) {", "return 1"]
    passed_on = "if err := save(n + 1); err != nil {\nreturn err\n}"
    assert altered_lines("shop.go", function(passed_on, "error")) == ["if err := save(n - 1); err != nil {"]


def test_text_for_people_has_no_mutants():
    assert altered_lines("shop.go", "package shop\nfunc (c Cart) String() string { return c.name }\n") == []


def go_test(*bodies, package="shop", imports=""):
    tests = "".join(f"func Test{'ABCDEF'[n]}(t *testing.T) {{\n{body}\n}}\n" for n, body in enumerate(bodies))
    return f'package {package}\nimport "testing"\n{imports}\n{tests}'


def expect(condition):
    return f"if !({condition}) {{ t.Fail() }}"


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, with_go(sealed)).write({"go.mod": GO_MOD})


SHIPPING = """package shop

func Cost(grams int, express bool) int {
	kilos := grams / 1000
	cost := 0
	for kilo := kilos - 1; kilo >= 0; kilo-- {
		cost += 100
	}
	switch {
	case express:
		cost *= 2 // at any weight
	case grams > 9000:
		cost = 1
	}
	return cost
}

func Label(first, last string) string {
	return first + last
}
"""
DOUBLE = "package shop\nfunc Double(n int) int {\nreturn n * 2\n}\n"
DOUBLE_KILLED = {"return 0": "killed", "return n / 2": "killed"}


@pytest.mark.programs
def test_every_fate_and_a_mutant_that_does_not_compile_spoils_no_other(suite):
    tests = go_test(expect("Cost(2000, false) == 200"), expect('Label("a", "b") == "ab"'))
    suite.write({"shop.go": SHIPPING, "shop_test.go": tests})
    tried = Tried(suite, "go test -cover -coverprofile=cover.out ./...", "shop.go")
    assert tried.fates == {
        "kilos := grams * 1000": "killed",
        "for kilo := kilos + 1; kilo >= 0; kilo-- {": "killed",
        "for kilo := kilos - 1; kilo > 0; kilo-- {": "killed",
        "line 7 removed": "killed",
        "cost -= 100": "killed",
        "cost /= 2 // at any weight": "never_ran",
        "line 11 removed": "never_ran",
        "case grams >= 9000:": "survived",
        "line 13 removed": "never_ran",
        "return 0": "killed",
        'return ""': "killed",
        "return first - last": "did_not_compile",
    }
    assert tried.builds == 3  # once more for the error, and once in search of other packages


@pytest.mark.programs
def test_a_mutant_that_loops_or_eats_memory_is_ended(suite):
    source = (
        "package shop\nfunc Pages(n int) (pages [][]byte) {\n"
        "for n > 0 {\npages = append(pages, make([]byte, 1<<28))\nn--\n}\nreturn\n}\n"
        "func Wait(n int) {\nfor n > 0 {\nn = n >> 1\n}\n}\n"
    )
    suite.write({"shop.go": source, "shop_test.go": go_test(expect("len(Pages(1)) == 1"), "Wait(1)")})
    fates = Tried(suite, "go test ./...", "shop.go").fates
    assert fates["line 11 removed"] == "timed_out"
    assert fates["line 5 removed"] in ("killed", "timed_out")


@pytest.mark.programs
def test_the_tests_of_other_packages_count_and_so_does_a_program_that_they_start(suite):
    main = 'package main\nimport "example.invalid/shop"\nfunc main() { print(shop.Double(4)) }\n'
    started = (
        'exec.Command("go", "build", "-o", "tool", "../tool").Run()\n'
        'tool := exec.Command("./tool")\ntool.Env = []string{}\nout, _ := tool.CombinedOutput()\n'
    )
    test = go_test(started + expect('string(out) == "8"'), package="whole", imports='import "os/exec"')
    suite.write({"shop.go": DOUBLE, "tool/main.go": main, "whole/whole_test.go": test})
    assert Tried(suite, "go test ./...", "shop.go").fates == DOUBLE_KILLED


@pytest.mark.programs
def test_a_test_that_fails_anyway_kills_nothing(suite):
    tests = go_test(expect("Double(1) == 3"), expect("Double(0) == 0"))
    suite.write({"shop.go": DOUBLE, "shop_test.go": tests})
    run = Tried(suite, "go test ./...", "shop.go").run
    assert {(result.fate, result.reached_by) for result in run.results} == {("survived", (".::TestB",))}


@pytest.mark.programs
def test_a_test_that_fails_beside_the_switches_sends_the_mutants_the_slow_way(suite):
    reading = 'text, _ := os.ReadFile("shop.go")\n' + expect("len(text) < 100")
    tests = go_test(reading, expect("Double(0) == 0"), imports='import "os"')
    suite.write({"shop.go": DOUBLE, "shop_test.go": tests})
    tried = Tried(suite, "go test ./...", "shop.go")
    assert (set(tried.fates.values()), tried.builds) == ({"survived"}, 5)


@pytest.mark.programs
@pytest.mark.parametrize("passes", [1, 2], ids=["in the suite", "in the control too"])
def test_tests_that_stop_passing_by_themselves_leave_the_mutants_untried(suite, passes):
    counting = 'Double(1)\nos.MkdirTemp(".", "ran")\nruns, _ := filepath.Glob("ran*")\n'
    test = go_test(counting + expect(f"len(runs) <= {passes}"), imports='import ("os"; "path/filepath")')
    suite.write({"shop.go": DOUBLE, "shop_test.go": test})
    tried = Tried(suite, "go test ./...", "shop.go")
    assert set(tried.fates.values()) == {"not_tried"}
    assert "without a mutant" in tried.run.unchecked


@pytest.mark.programs
def test_the_commands_flags_hold_and_a_file_that_is_not_built_is_no_evidence(suite):
    test = "//go:build extra\n\n" + go_test(
        expect('Double(2) == 4 && os.Getenv("SHOP") == "1"'), imports='import "os"'
    )
    other = "package shop\nfunc Half(n int) int {\nreturn half(n)\n}\n"
    suite.write(
        {"shop.go": DOUBLE, "shop_test.go": test, "half_plan9.go": other, "go.mod": "module shop\ngo 1.12\n"}
    )
    tried = Tried(suite, "SHOP=1 go test -tags extra ./...", "shop.go", "half_plan9.go")
    assert [result.fate for result in tried.run.results] == ["killed", "killed", "did_not_compile"]


@pytest.mark.programs
def test_new_tests_that_need_their_order_are_named(suite):
    tests = go_test(expect("sold == 0"), "sold++", expect("sold == 1"), "") + "var sold int\n"
    suite.write({"cart/shop_test.go": tests})
    run = Tried(suite, "go test ./...", new_tests=[f"cart::Test{letter}" for letter in "ABCD"]).run
    assert run.order_dependent == ("cart::TestA", "cart::TestC")
