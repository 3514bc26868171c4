from pathlib import Path

import pytest
from support.programs import TOOLS
from support.shop import UNATTENDED, task
from support.toolchains import Suite, case, outcomes, with_java

from planproof.languages.java.runner import claims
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
