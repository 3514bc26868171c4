"""Reads which crates depend on each other, and leaves some out of a Cargo workspace's commands."""

import re
import shlex
from collections.abc import Iterator, Mapping

from planproof.languages.language import Package
from planproof.languages.listing import Folder, table

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
_EVERY_CRATE = re.compile(r"\bcargo (test|nextest|clippy|check|doc)\b((?! -- ).)*? --(workspace|all)(?= |$)")


def packages(root: Folder) -> Iterator[Package]:
    manifests = {folder.path: folder.toml("Cargo.toml") for folder in root.having("Cargo.toml")}
    shared = {
        key: table(entry)
        for manifest in manifests.values()
        for key, entry in table(manifest, "workspace", "dependencies").items()
    }
    for place, manifest in manifests.items():
        owners = (manifest, *table(manifest, "target").values())
        entries = (entry for owner in owners for kind in _KINDS for entry in table(owner, kind).items())
        needs = (str((shared.get(key, {}) | table(entry)).get("package", key)) for key, entry in entries)
        if name := table(manifest, "package").get("name"):
            yield Package(place, str(name), frozenset(needs))


def narrowed(command: str, folder: Folder, left_out: Mapping[str, str]) -> str:
    excluded = shlex.join(f"--exclude={name}" for name in left_out.values())
    return _EVERY_CRATE.sub(lambda found: f"{found[0]} {excluded}", command)
