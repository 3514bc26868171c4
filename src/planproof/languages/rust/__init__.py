"""Rust."""

from planproof.languages.language import Commands, Language, Settings, lazy
from planproof.workspace.tooling import Tooling

LANGUAGE = Language(
    name="rust",
    suffixes=(".rs",),
    project_files=("Cargo.toml",),
    test_files=(r"tests\.rs", r"[^/]*_tests?\.rs"),
    index_stems=("mod",),
    test_settings=Settings(files=(r"nextest\.toml",)),
    check_settings=Settings(files=(r"\.?(clippy|rustfmt)\.toml",)),
    commands=Commands(
        programs="cargo rustc rustfmt",
        formatters=(r"cargo( \+\S+)? fmt",),
        linters=(r"cargo( \+\S+)? clippy",),
        needs_implementation=(r"cargo( \+\S+)? (clippy|check|build)",),
        test_runners=("cargo test", "cargo nextest run"),
    ),
    tooling=Tooling(
        manifests=(r"Cargo\.toml",),
        locks=(("Cargo.lock", "Cargo.toml"),),
        auxiliary_folders=("target",),
        download_caches=(
            ("cargo", "~/.cargo/registry ~/.cargo/git $CARGO_HOME/registry $CARGO_HOME/git"),
            ("rustup", "~/.rustup $RUSTUP_HOME"),  # it installs the toolchain that a project pins
        ),
        dropped_variables=("CARGO_TARGET_DIR",),
        provisioners=(lazy("rust.provisioning", "RustProvisioner"),),
    ),
    detection=lazy("rust.detection"),
    workspaces=lazy("rust.workspaces"),
    runners=(lazy("rust.runners", "RUNNER"),),
    syntax={".rs": lazy("rust.syntax", "Rust")},
    mutator=lazy("rust.mutator", "RustMutator"),
    mutant_runners={"cargo": lazy("rust.toolchain", "try_mutants")},
)
