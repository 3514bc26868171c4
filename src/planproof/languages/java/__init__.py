"""Java, and whatever else Maven or Gradle builds."""

from planproof.languages.language import Commands, Language, Settings, lazy
from planproof.workspace.tooling import Tooling

GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")

LANGUAGE = Language(
    name="java",
    suffixes=(".java", ".kt"),
    project_files=("pom.xml", *GRADLE_BUILDS),
    test_files=(r"src/(\w+Test|testFixtures|it)/.*",),
    test_settings=Settings(files=(r"junit-platform\.properties", r"\.mvn/(maven|jvm)\.config")),
    check_settings=Settings(files=(r"checkstyle[^/]*\.xml", r"detekt\.ya?ml")),
    commands=Commands(
        programs="gradle java javac mvn",
        other_checks=(
            r"(mvn|gradle)w? (.* )?spotless(:check|Check)",
            r"(mvn|gradle)w? (.* )?checkstyle(:check|Main)",
        ),
    ),
    tooling=Tooling(
        manifests=(r"pom\.xml", r"(build|settings)\.gradle(\.kts)?", r"libs\.versions\.toml"),
        litter=(".gradle/",),
        download_caches=(
            ("mvn[wd]?", "~/.m2/repository ~/.m2/wrapper $MAVEN_USER_HOME/wrapper"),
            ("gradlew?", "~/.gradle $GRADLE_USER_HOME"),
        ),
    ),
    detection=lazy("java.detection"),
    runners=(lazy("java.runner", "RUNNER"),),
    syntax={".java": lazy("java.syntax", "Java")},
)
