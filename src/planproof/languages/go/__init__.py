"""Go."""

from planproof.languages.language import Commands, Language, Settings, lazy
from planproof.workspace.tooling import Tooling

LANGUAGE = Language(
    name="go",
    suffixes=(".go",),
    project_files=("go.mod",),
    test_files=(r"[^/]*_test\.go",),
    hook_code=(b"func TestMain(",),
    loaded_with_tests=(r"[^/]*_test\.go",),
    check_settings=Settings(files=(r"\.golangci\.\w+",)),
    commands=Commands(
        programs="go gofmt goimports golangci-lint staticcheck",
        linters=("go vet", "golangci-lint run"),
        other_checks=("staticcheck", "revive", r"(gofmt|gofumpt|goimports)(?=.* -s?[dl]\b)"),
        actions=(("golangci/golangci-lint-action", "golangci-lint run"),),
        # These exit with 0 whatever they find.
        as_check=((r"^((gofmt|gofumpt|goimports)( -s)?) .*", r"! \1 -l . | grep -v ^vendor/"),),
        needs_implementation=("go (vet|build)", "golangci-lint", "staticcheck"),
        test_runners=("go test",),
    ),
    tooling=Tooling(
        manifests=(r"go\.(mod|work)",),
        locks=(("go.sum", "go.mod"), ("go.work.sum", "go.mod")),
        download_caches=(("go", "~/go/pkg $GOPATH/pkg $GOMODCACHE $GOCACHE"),),
        caches_in_cache_home=("go-build",),
    ),
    detection=lazy("go.detection"),
    workspaces=lazy("go.workspaces"),
    runners=(lazy("go.runners", "RUNNER"),),
    syntax={".go": lazy("go.syntax", "Go")},
    mutator=lazy("go.mutator", "GoMutator"),
    mutant_runners={"go": lazy("go.toolchain", "try_mutants")},
)
