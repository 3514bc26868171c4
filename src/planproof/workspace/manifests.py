"""Which files say what a project depends on, and which folders hold no project of the user's."""

import re

PYTHON = ("pyproject.toml", "setup.py", "setup.cfg")
_MANIFEST = re.compile(
    r"""(?x) (?:.*/)? (?:
        pyproject\.toml | setup\.py | setup\.cfg | uv\.toml | Pipfile | \.python-version | environment\.ya?ml
      | [^/]*(?:requirements|constraints)[^/]*\.(?:txt|in) | requirements/[^/]+\.(?:txt|in)
      | package\.json | package-lock\.json | npm-shrinkwrap\.json | pnpm-(?:lock|workspace)\.yaml
      | bun\.lockb | \.npmrc | \.yarnrc(?:\.yml)?
      | go\.(?:mod|sum|work) | Cargo\.toml | Gemfile | composer\.json | mix\.exs | pom\.xml
      | (?:build|settings)\.gradle(?:\.kts)? | [^/]+\.csproj | [^/]+\.lock
    )"""
)
_ASIDE = re.compile(
    r"""(?xi) (?:^|/) (?:
        [._][^/]+ | examples? | samples? | demos? | fixtures? | test[-_]?data | tests? | templates? | docs?
      | vendor(?:ed)? | third[-_]?party | externals? | node_modules | site-packages | venv | target
      | dist | build | benchmarks? | benches | fuzz | playgrounds? | e2e | [^/]*\{\{[^/]*
    ) (?=/|$)"""
)


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(path))


def is_aside(folder: str) -> bool:
    """Examples, fixtures, other people's code and the like."""
    return bool(_ASIDE.search(folder))
