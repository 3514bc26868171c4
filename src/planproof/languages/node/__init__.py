"""JavaScript and TypeScript."""

from planproof.languages.language import Commands, Language, Settings, lazy
from planproof.workspace.tooling import Tooling

LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
"""Each package manager's lock files."""
_SYNTAX = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), lazy("node.syntax", "JavaScript")),
    **dict.fromkeys((".ts", ".mts", ".cts"), lazy("node.syntax", "TypeScript")),
    ".tsx": lazy("node.syntax", "Tsx"),
}

LANGUAGE = Language(
    name="node",
    suffixes=tuple(_SYNTAX),
    project_files=("package.json",),
    test_files=(
        r"([^/]*[._-](test|spec)|(jest|vitest)\.setup|setupTests)\.[cm]?[jt]sx?",
        r"test(-[^/]*)?\.[cm]?[jt]s",
        r"__(tests?|mocks|snapshots|fixtures)__/.*",
    ),
    hooks=(r"[^/]*\.setup\.[^/]*", r"__mocks__/.*"),
    index_stems=("index",),
    syntax_errors=("SyntaxError",),
    undefined_name=(r"ReferenceError: (?P<name>[\w$]+) is not defined",),
    type_settings=(("tsconfig.json", ""),),
    test_settings=Settings(
        files=(r"(jest|vitest|vite|ava)\.(config|workspace)\.\w+", r"\.mocharc[^/]*"),
        embedded={"package.json": lazy("node.settings", "with_old_test_settings")},
    ),
    check_settings=Settings(
        files=(r"\.(eslint|prettier)[^/]*", r"eslint\.config\.\w+", r"biome\.jsonc?", r"tsconfig[^/]*\.json"),
        embedded={"package.json": lazy("node.settings", "with_old_check_settings")},
    ),
    commands=Commands(
        programs="astro biome bun bunx corepack cypress deno eslint jest mocha ng node npm npx nx oxlint "
        "playwright pnpm prettier stylelint ts-node tsc tsx turbo vite vitest vue-tsc yarn",
        interpreters=("node",),
        launchers=(r"(npx|bunx|npm exec)( -[\w-]+)*", r"(pnpm|yarn|bun)( exec| run)?", r"dotenv .*?--"),
        task_runners=("(npm|pnpm|yarn|bun)( run)?",),
        formatters=("prettier",),
        linters=(
            "(eslint|next lint|ng lint|expo lint)",
            "biome (check|ci)",
            "biome lint",
            "oxlint",
            "standard",
            "xo",
        ),
        type_checkers=("(tsc|tsgo)", "vue-tsc", "svelte-check", "astro check", "nux[it] typecheck"),
        other_checks=("biome format", "dprint check", "knip", "stylelint", "tsd"),
        needs_implementation=(
            r"\bknip\b",
            r"\b(import(-x)?|n)/(no-(unresolved|missing-import)|named)\b",
            "/no-unsafe-",
        ),
        test_runners=("jest", "vitest"),
        as_check=(
            (r"^(?!.*--noEmit)(.*) --emitDeclarationOnly", r"\1"),
            (r"\bprettier$", "prettier ."),
            (r"^(?!.*(--noEmit|--build| -b\b)).*\b(tsc|tsgo)\b.*", r"\g<0> --noEmit"),
        ),
    ),
    tooling=Tooling(
        manifests=(r"package\.json", r"pnpm-workspace\.yaml"),
        locks=tuple((lock, "package.json") for locks in LOCKS.values() for lock in locks),
        installer_settings=(r"\.npmrc", r"\.yarnrc(\.yml)?"),
        auxiliary_folders=("node_modules",),
        build_caches=("node_modules/",),
        download_caches=(
            ("np[mx]", "~/.npm $npm_config_cache $NPM_CONFIG_CACHE"),
            ("yarn", "~/.yarn/berry $XDG_DATA_HOME/yarn/berry $YARN_GLOBAL_FOLDER $YARN_CACHE_FOLDER"),
            ("bunx?", "~/.bun/install/cache $BUN_INSTALL/install/cache $BUN_INSTALL_CACHE_DIR"),
            ("pnpm", "~/.local/share/pnpm/store ~/.local/state/pnpm $PNPM_HOME/store"),
            ("corepack|pnpm|yarn", "$COREPACK_HOME"),
        ),
        caches_in_cache_home=("pnpm", "yarn", "node"),
        dropped_variables=("npm_config_local_prefix", "INIT_CWD"),
        search_paths=("NODE_PATH",),
        setup_stamps=("info/lefthook.checksum",),
        provisioners=(lazy("node.provisioning", "NodeProvisioner"),),
    ),
    detection=lazy("node.detection"),
    workspaces=lazy("node.workspaces"),
    runners=tuple(lazy("node.runners.frameworks", name) for name in ("VITEST", "JEST", "MOCHA", "NODE_TEST")),
    syntax=_SYNTAX,
    mutator=lazy("node.mutator", "JavaScriptMutator"),
    mutant_runners=dict.fromkeys(
        ("vitest", "jest", "mocha", "node:test"), lazy("node.mutants.trial", "try_mutants")
    ),
)
