"""Detects Cargo packages and workspaces, and their commands."""

from shutil import which

from planproof.languages.listing import Folder, matches, strings, table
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
    checks = []
    if folder.has("rustfmt.toml", ".rustfmt.toml") and which("cargo-fmt"):
        checks.append("cargo fmt --all --check")
    if (folder.has("clippy.toml", ".clippy.toml") or "clippy" in lints) and which("cargo-clippy"):
        checks.append(f"cargo clippy{every} --all-targets")
    # Fetching also writes Cargo.lock where there is none, which then counts as set-up's and never lands.
    return Project(folder.path, f"cargo test{every}", tuple(checks), ("cargo fetch",))
