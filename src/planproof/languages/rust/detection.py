"""Detects Cargo packages and workspaces, and their commands."""

from shutil import which

from planproof.languages.listing import Folder, matches, strings, table
from planproof.languages.stated_checks import Check, stated_checks, usual_checks
from planproof.model.config import Project


def is_project(folder: Folder) -> bool:
    return folder.has("Cargo.toml")


def covers(folder: Folder, nested: Folder) -> bool:
    """Whether `nested` is a member of this workspace: not excluded, and no workspace itself."""
    manifest = folder.toml("Cargo.toml")
    excluded = strings(table(manifest, "workspace").get("exclude"))
    patterns = [*excluded, *(f"{path}/**" for path in excluded)]
    return (
        "workspace" in manifest
        and "workspace" not in nested.toml("Cargo.toml")
        and not matches(folder.relative(nested.path) or "", patterns)
    )


def detect(folder: Folder, subprojects: list[str]) -> Project:
    manifest = folder.toml("Cargo.toml")
    every = " --workspace" if "workspace" in manifest else ""
    lints = table(manifest, "lints") | table(manifest, "workspace", "lints")
    usual = ["cargo fmt --all --check"] if folder.has("rustfmt.toml", ".rustfmt.toml") else []
    if folder.has("clippy.toml", ".clippy.toml") or "clippy" in lints:
        usual.append(f"cargo clippy{every} --all-targets")
    checks = (
        each.command() for each in stated_checks(folder, subprojects, _can_run, defaults=usual_checks(usual))
    )
    # Fetching also writes Cargo.lock where there is none, which then counts as set-up's and never lands.
    return Project(folder.path, f"cargo test{every}", tuple(checks), ("cargo fetch",))


def _can_run(check: Check) -> bool:
    checker = check.checker
    return checker.tool.language == "rust" and bool(which(f"cargo-{checker.command.split()[1]}"))
