from pathlib import Path

import pytest
from support.judging import Judge
from support.programs import TOOLS
from support.shop import UNATTENDED, task
from support.toolchains import Suite, case, outcomes, with_java

from planproof.languages.java.runner import claims
from planproof.syntax.tests import tests_in as read_tests
from planproof.testing.scripts import calls

POM = (Path(__file__).parents[2] / ".ci/java/pom.xml").read_text()
OFFLINE = {".mvn/maven.config": "--offline\n"}
GRADLE = f"""subprojects {{
    apply plugin: 'java'
    repositories {{ maven {{ url = uri('{TOOLS / "java/repository"}') }} }}
    dependencies {{
        testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
        testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.11.4'
    }}
    test {{ useJUnitPlatform() }}
}}
"""
CART = "package shop;\npublic class Cart {\n  static int count() { return 2; }\n%s}\n"


def java_test(name, **bodies):
    methods = "".join(f"  @Test void {method}() {{ {body}; }}\n" for method, body in bodies.items())
    imports = "import org.junit.jupiter.api.*;\nimport static org.junit.jupiter.api.Assertions.*;\n"
    return f"package shop;\n{imports}class {name} {{\n{methods}}}\n"


def modules():
    parent = "<parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></parent>"
    listed = "".join(f"<module>{name}</module>" for name in "abc")
    listed = f"<packaging>pom</packaging><modules>{listed}</modules>"
    files = OFFLINE | {"pom.xml": POM.replace("<properties>", f"{listed}<properties>")}
    for name in "abc":
        start = "<project><modelVersion>4.0.0</modelVersion>"
        files[f"{name}/pom.xml"] = f"{start}{parent}<artifactId>{name}</artifactId></project>"
    return files | {"settings.gradle": "include 'a', 'b', 'c'\n", "build.gradle": GRADLE}


A, B, C = (f"{name}/src/test/java/shop/{name.upper()}Test.java" for name in "abc")
COMMANDS = ["mvn --batch-mode test", "gradle --offline --no-daemon test"]


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, with_java(sealed))


@pytest.mark.parametrize(
    ("command", "claimed"),
    [
        ("./mvnw -B verify", True),
        ("gradle :api:integrationTest", True),
        ("mvn -DskipTests package && pytest", False),
        ("./gradlew build -x test", False),
        ("mvn spotless:apply", False),
    ],
)
def test_only_a_build_that_runs_tests_is_claimed(command, claimed, tmp_path):
    assert claims(calls(command, tmp_path)) == claimed


@pytest.mark.programs
@pytest.mark.parametrize("command", COMMANDS)
def test_each_module_reports_after_a_failure_and_one_that_does_not_compile_fails(suite, command):
    tests = {
        A: java_test("ATest", wrong="assertEquals(1, 2)", crashes='Integer.parseInt("x")'),
        B: java_test("BTest", right="assertEquals(1, 1)", left="Assumptions.abort()"),
        C: java_test("CTest", lacks="missing()"),
    }
    run = suite.write(modules() | tests).run(command)
    assert {id.removesuffix("()"): outcome for id, outcome in outcomes(run).items()} == {
        f"{A}::shop.ATest::wrong": "assertion",
        f"{A}::shop.ATest::crashes": "crash",
        f"{B}::shop.BTest::right": "passed",
        f"{B}::shop.BTest::left": "skipped",
        ".": "load",
    }
    assert C in case(run, ".").message
    assert "cannot find symbol" in case(run, ".").message


@pytest.mark.programs
def test_a_test_that_ends_the_jvm_has_not_passed(suite):
    tests = {A: java_test("ATest", right="assertTrue(true)"), B: java_test("BTest", quits="System.exit(0)")}
    run = suite.write(modules() | tests).run(COMMANDS[0])
    assert (sorted(outcomes(run).values()), run.completed.ok) == (["crash", "passed"], False)


@pytest.mark.programs
def test_a_build_without_tests_has_an_empty_suite(suite):
    assert suite.write(OFFLINE | {"pom.xml": POM}).run(COMMANDS[0]).cases == ()


@pytest.mark.programs
def test_a_maven_project_needs_no_config(shop):
    shop.env = with_java(shop.env)
    source, tests = "src/main/java/shop/Cart.java", "src/test/java/shop"
    shop.git("rm", "-rq", "shop", "tests", "planproof.toml")
    old = java_test("CartTest", counts="assertEquals(2, Cart.count())", old="fail()", same="assertTrue(true)")
    shop.commit(
        OFFLINE
        | {"pom.xml": POM, ".gitignore": "target/\n", source: CART % "", f"{tests}/CartTest.java": old}
    )
    shop.plan(task("T1"))
    doubling = CART % "  static int twice(int n) { return 2 * n; }\n"
    new = {f"{tests}/TwiceTest.java": java_test("TwiceTest", doubles="assertEquals(6, Cart.twice(3))")}
    broken = doubling.replace("return 2;", "return 3;")
    shop.script({"T1:implement": [{"write": new | {source: broken}}, {"write": {source: doubling}}]})
    result = shop.run(*UNATTENDED)
    assert (result.code, result.json["tasks"][0]["attempts"]) == (0, 2), result
    assert "expected: <2> but was: <3>" in shop.calls()[1]["prompt"]
    assert result.gate("suite")["detail"].startswith("3 tests passed; 1 failed at the base too")
    assert result.gate("new tests")["result"] == "pass", result.gate("new tests")


def only_test(body, heading="@Test"):
    (test,) = read_tests("ATest.java", f"class ATest {{ {heading} void a() {{ {body} }} }}".encode())
    return test


EQUAL = "assertEquals(2, cart.count());"


@pytest.mark.parametrize(
    ("old", "new", "is_weaker"),
    [
        (EQUAL, 'Assertions.assertEquals(\n  2, cart.count(), "two items"); /* why */', False),
        (EQUAL, 'assertEquals("two items", 2, cart.count());', False),
        (EQUAL, f"{EQUAL} assertTrue(cart.open());", False),
        (EQUAL, f"try {{ {EQUAL} }} catch (Exception e) {{ log(e); }}", False),
        (EQUAL, f"assertAll(() -> {{ {EQUAL} }});", False),
        (EQUAL, "assertNotNull(cart.count());", True),
        (EQUAL, "assertEquals(2, cart.count(), 5);", True),
        (EQUAL, f"if (false) {{ {EQUAL} }}", True),
        (EQUAL, f"if (true) return; {EQUAL}", True),
        (EQUAL, f"try {{ {EQUAL} }} catch (Throwable e) {{}}", True),
        (EQUAL, f"try {{ {EQUAL} }} catch (IOException | AssertionError e) {{}}", True),
        ('assertEquals("a", name, "why");', 'assertEquals("b", name, "why");', True),
        ("assertThat(n).isPositive().isEqualTo(2);", "assertThat(n).isPositive();", True),
        ("assertThat(n).isEqualTo(2);", "assertThat(n);", True),
        ("assertThat(n, is(2));", "assertThat(n, notNullValue());", True),
        ("verify(till, times(2)).ring();", "verify(till, atLeast(0)).ring();", True),
        ("assertThrows(Debt.class, () -> pay(-1));", "assertThrows(Exception.class, () -> pay(-1));", True),
        ("try { pay(-1); fail(); } catch (Exception e) {}", "try { pay(-1); } catch (Exception e) {}", True),
    ],
)
def test_a_weakened_assertion_is_told_from_a_reworded_one(old, new, is_weaker):
    assert bool(only_test(new).lost_from(only_test(old))) == is_weaker


def test_annotations_and_constants_are_read():
    assert only_test(EQUAL, '@Test @Disabled("later")').marks == ("skip",)
    assert only_test("pay(-1);", "@org.junit.Test(expected = Debt.class)").can_fail
    assert not only_test("assertTrue(true); assertEquals(n, n);").can_fail


@pytest.mark.programs
def test_a_weakened_java_test_is_flagged(shop, monkeypatch):
    for name, value in with_java(shop.env).items():
        monkeypatch.setenv(name, value)
    source, tests = "src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"
    strong = java_test("CartTest", counts="assertEquals(2, Cart.count())")
    shop.commit(OFFLINE | {"pom.xml": POM, ".gitignore": "target/\n", source: CART % "", tests: strong})
    weak = java_test("CartTest", counts="assertTrue(Cart.count() > 0)")
    judged = Judge(shop, test=COMMANDS[0])({tests: weak})
    assert judged.objections == {"old tests": "flag"}, judged
