"""A Node workspace of three packages, under each of the tools that run a script in all of them."""

import json
import os

from support.programs import program
from support.toolchains import with_node

WORKSPACES = {
    "npm": "npm test --workspaces",
    "pnpm": "pnpm -r run test",
    "yarn": "yarn workspaces run test",
    "turbo": "turbo run test",
    "nx": "nx run-many -t test",
}
FOLDERS = {"core": "packages/core", "app": "packages/app", "lone": "packages/more/tools/lone"}
SOURCE = "exports.f = () => 1;\n"
_TEST = 'require("node:test")("f", () => require("node:assert").equal(require("./i.js").f(), {}));\n'
_OFFLINE = {
    "pnpm_config_offline": "true",
    "pnpm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "NX_NO_CLOUD": "true",
    "NX_ISOLATE_PLUGINS": "false",
    "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
}


def with_workspace_tools(environment):
    environment = with_node(environment)
    return environment | _OFFLINE | {"PATH": f"{environment['PATH']}{os.pathsep}{program('pnpm').parent}"}


def manifest(name, test="node --test"):
    needs = {"core": "1.0.0"} if name == "app" else {}
    return json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": test}, "dependencies": needs})


def workspace(tool, failing=None):
    """Return the files. The tests of `app` wait for those of `core`, on which it depends."""
    root = {"name": "root", "private": True, "scripts": {"test": WORKSPACES[tool]}}
    patterns = ["packages/core", "packages/app", "packages/more/*/*"]
    in_order = {"test": {"dependsOn": ["^test"]}}
    if tool == "pnpm":
        files = {"pnpm-workspace.yaml": f"packages: {json.dumps(patterns)}\nlinkWorkspacePackages: true\n"}
    else:
        root |= {"workspaces": patterns} | ({"packageManager": "npm@10.0.0"} if tool == "turbo" else {})
        files = {"turbo.json": json.dumps({"tasks": in_order})} if tool == "turbo" else {}
    if tool == "nx":
        root["nx"] = {"includedScripts": []}
        files["nx.json"] = json.dumps({"targetDefaults": in_order, "analytics": False})
    for name, folder in FOLDERS.items():
        files[f"{folder}/package.json"] = manifest(name)
        files[f"{folder}/i.js"] = SOURCE
        files[f"{folder}/a.test.js"] = _TEST.format(2 if name == failing else 1)
    return files | {"package.json": json.dumps(root), ".gitignore": "node_modules\n"}
