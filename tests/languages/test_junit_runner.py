import shlex
import sys
import tracemalloc

import pytest
from support.toolchains import Suite, case, outcomes

SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" tests="7">
  <properties><property name="a" value="b"/></properties>
  <testcase name="right()" classname="shop.CartTest"><system-out>&lt;failure/&gt;</system-out></testcase>
  <testcase name="rows(int)[1]" classname="shop.CartTest$Inner"/>
  <testcase name="right()" classname="shop.CartTest"><skipped/></testcase>
  <testcase name="wrong" classname="shop.CartTest">
    <failure type="org.opentest4j.AssertionFailedError" message="expected: 1 but was: 2">at CartTest</failure>
  </testcase>
  <testcase name="throws" classname="shop.CartTest"><failure type="java.io.IOException"/></testcase>
  <testcase name="errs" classname="shop.CartTest"><error message="timed out"/></testcase>
  <testcase name="lacks" classname="shop.CartTest"><error type="java.lang.NoClassDefFoundError"/></testcase>
</testsuite>
"""
ONE = '<testsuites><testsuite name="s"><testcase name="one"/></testsuite></testsuites>'
JAVA = "src/test/java/shop/CartTest.java"


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, sealed)


def test_outcomes_are_tied_to_the_source(suite):
    suite.write({"made": SUREFIRE, JAVA: "", "src/test/java/other/CartTest.java": ""})
    run = suite.run("mkdir -p a/b && cp made a/b/TEST-cart.xml; exit 1", junit="**/TEST-*.xml")
    assert {id.removeprefix(f"{JAVA}::shop.CartTest"): each for id, each in outcomes(run).items()} == {
        "::right()": "passed",
        "$Inner::rows(int)[1]": "passed",
        "::right() #2": "skipped",
        "::wrong": "assertion",
        "::throws": "crash",
        "::errs": "crash",
        "::lacks": "load",
    }
    assert (run.runner, run.cases[1].file, run.cases[1].name) == ("junit", JAVA, "rows")
    assert run.cases[3].message == "expected: 1 but was: 2\nat CartTest"


def test_the_glob_wins_over_a_runner_that_we_know(suite):
    tests = "def test_right(): pass\ndef test_wrong(): assert 1 == 2\ndef test_crash(): {}['a']\n"
    suite.write({"tests/test_a.py": tests, "tests/test_b.py": "import nowhere\n"})
    command = f"{shlex.quote(sys.executable)} -m pytest --continue-on-collection-errors --junitxml=out.xml"
    run = suite.run(command, junit="out.xml")
    assert run.runner == "junit"
    assert sorted(outcomes(run).values()) == ["assertion", "crash", "load", "passed"]
    assert case(run, "tests/test_a.py::tests.test_a::test_wrong").name == "test_wrong"


@pytest.mark.parametrize("command", ["true", "touch out.xml"])
def test_a_planted_report_is_never_read_and_other_xml_is_left_alone(suite, command):
    run = suite.write({"out.xml": ONE, "pom.xml": "<project/>"}).run(command, junit="*.xml")
    assert (run.runner, run.cases) == ("junit", None)
    assert (suite.directory / "pom.xml").exists()


def test_a_build_that_fails_before_its_tests_is_one_failed_case(suite):
    run = suite.run("echo cannot find symbol; exit 1", junit="*.xml")
    assert (outcomes(run), run.cases[0].message) == ({".": "load"}, "cannot find symbol\n")


def test_an_old_report_outside_the_project_is_neither_read_nor_removed(suite):
    (suite.root / "old.xml").write_text(ONE)
    assert suite.run("true", junit="../*.xml").cases is None
    assert (suite.root / "old.xml").exists()


@pytest.mark.parametrize(
    "text", ["", ONE[:-20], "\0", '<?xml version="1.0" encoding="nonsense"?><testsuite/>']
)
def test_a_torn_report_is_no_report(suite, text):
    assert suite.write({"made": text}).run("cp made out.xml", junit="out.xml").cases is None


def test_a_huge_report_is_read_in_little_memory(suite):
    noisy = f'<testcase name="one"><system-out>{"x" * 100_000}</system-out></testcase>'
    suite.write({"made": f"<testsuite>{noisy * 200}</testsuite>"})
    tracemalloc.start()
    run = suite.run("mv made out.xml", junit="out.xml")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len({each.id for each in run.cases}), peak < 4_000_000) == (200, True)
