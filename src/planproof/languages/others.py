"""Facts about the languages that have no folder yet, and conventions that all languages share."""

from planproof.languages.language import Commands, Language, Settings
from planproof.workspace.tooling import Tooling

_PROGRAMS = """
    actionlint ansible-lint ant awk bash bats bazel buf bundle cabal cat cd clang clang-format clang-tidy
    clojure cmake cmp colcon composer ctest curl dart diff docker docker-compose dotnet dune echo egrep elixir
    env export fd find flutter g++ gcc gh git gleam grep hadolint head helm hugo jq julia
    just kubectl lake lein ls lua luacheck make markdownlint meson mise mix moon nim ninja nix openspec
    perl php phpstan phpunit pre-commit rails rake rg Rscript rspec rubocop ruby sbt sed sh shellcheck stack
    swift swiftlint tail task terraform test timeout wc xcodebuild yamllint zig zsh
"""

LANGUAGE = Language(
    name="others",
    project_files=("Gemfile", "Makefile"),
    test_files=(
        r"(tests?|(unit|integration|functional|e2e)[_-]?tests?|e2e|testdata|^testing)/.*",
        r"[^/]*(_spec\.rb|\.snap|\.golden)",
    ),
    check_settings=Settings(files=(r"\.pre-commit-config\.yaml",)),
    commands=Commands(
        programs=_PROGRAMS,
        interpreters=("(ba|z)?sh",),
        task_runners=("make", "just", "task"),
        other_checks=("actionlint", "codespell", "hadolint", "phpstan", "rubocop", "shellcheck", "typos"),
    ),
    tooling=Tooling(
        manifests=(
            "Gemfile",
            r"composer\.json",
            r"mix\.exs",
            r"[^/]+\.csproj",
        ),
        locks=(("Gemfile.lock", "Gemfile"), ("composer.lock", "composer.json"), ("mix.lock", "mix.exs")),
        installer_settings=(r"[^/]+\.lock",),
        auxiliary_folders=(
            r"[._][^/]+|examples?|samples?|demos?|fixtures?|test[-_]?data|tests?|templates?|docs?|e2e",
            r"vendor(ed)?|third[-_]?party|externals?|dist|build|benchmarks?|benches|fuzz|playgrounds?",
            r"[^/]*\{\{[^/]*",
        ),
        litter=(".DS_Store",),
        download_caches=(("dotnet", "~/.nuget/packages $NUGET_PACKAGES"), ("ccache", "~/.ccache")),
        search_paths=("PATH",),
    ),
)
