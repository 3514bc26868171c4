"""What a path is to a plan and to a project."""

import re
from posixpath import basename

_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(?:py|cfg)|Pipfile|.*requirements.*\.(?:txt|in)|package\.json|pnpm-workspace\.yaml"
    r"|go\.(?:mod|work)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?"
)
_MANIFEST_OF_LOCK = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), "pyproject.toml"),
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json", "yarn.lock"), "package.json"),
    **dict.fromkeys(("pnpm-lock.yaml", "bun.lock", "bun.lockb"), "package.json"),
    **dict.fromkeys(("go.sum", "go.work.sum"), "go.mod"),
    "Pipfile.lock": "Pipfile",
    "Cargo.lock": "Cargo.toml",
    "Gemfile.lock": "Gemfile",
    "composer.lock": "composer.json",
}


def declares_dependencies(path: str) -> bool:
    """Whether it is a manifest or a lock file."""
    name = basename(path)
    return name in _MANIFEST_OF_LOCK or bool(_MANIFEST.fullmatch(name))


def locks(path: str, manifest: str) -> bool:
    """Whether `path` is the lock file of this manifest, or of a workspace that holds it."""
    name = basename(path)
    return _MANIFEST_OF_LOCK.get(name) == basename(manifest) and manifest.startswith(path.removesuffix(name))
