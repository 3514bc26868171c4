"""Reads a Node workspace's packages and their scripts, and says how each package manager runs them."""

import re
import shlex

from planproof.languages.listing import Folder, matches, strings, table

EXEC = {"npm": "npx --no -- ", "pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}
"""What starts a program of an installed package, and downloads none."""
_WATCHES = re.compile(r"--watch(All)?(?![\w=-])|--watch(All)?=true|\b(nodemon|vitest (watch|dev))\b|--ui\b")
EDITS = re.compile(r"--(fix|write|apply|updateSnapshot)\b(?!-dry)|\b(prettier|tsc|mocha)\b[^&|;]* -w\b")


def member_patterns(folder: Folder) -> list[str]:
    if listed := re.search(r"(?ms)^packages:(.*?)(?=^\w|\Z)", folder.text("pnpm-workspace.yaml")):
        text = re.sub(r"#.*|(?m:^\s*- )", " ", listed[1])
        return re.findall(r"""[^\s,\[\]"']+""", text)
    workspaces = folder.json("package.json").get("workspaces")
    return strings(workspaces) or strings(table(workspaces).get("packages"))


def scripts(folder: Folder) -> dict[str, str]:
    listed = table(folder.json("package.json"), "scripts")
    return {name: body for name, body in listed.items() if isinstance(body, str)}


def members(folder: Folder) -> dict[str, Folder]:
    patterns = member_patterns(folder)
    manifests = (path.rpartition("/") for path in folder.files("package.json"))
    places = sorted(place for place, _, name in manifests if place and name == "package.json")
    return {place: folder / place for place in places if matches(place, patterns)}


def watches_or_edits(script: str) -> bool:
    return bool(_WATCHES.search(script) or EDITS.search(script))


def in_members(folder: Folder, manager: str, name: str, places: list[str]) -> list[str]:
    """Return the commands that run the script of this name in these members of the workspace."""
    others = (member for place, member in members(folder).items() if place not in places)
    in_all = not any(name in scripts(member) for member in others)
    run, filters = [name] if name == "test" else ["run", name], [f"--filter=./{place}" for place in places]
    if manager == "npm":
        chosen = ["--workspaces", "--if-present"] if in_all else [f"--workspace={place}" for place in places]
        return [shlex.join(["npm", *run, *chosen])]
    if manager == "pnpm":
        return [shlex.join(["pnpm", "--no-bail", *(["--recursive"] if in_all else filters), "run", name])]
    if manager == "bun":
        return [shlex.join(["bun", "run", *filters, name])]
    return [f"(cd {shlex.quote(place)} && {shlex.join(['yarn', *run])})" for place in places]
