"""Describes what users build on: the command line, its JSON documents and the Python API."""

import inspect
import re
import sys

import click
from support.shop import GOOD, NO_SUITE, WRONG, task, verdict

import planproof
from released.product import command_line

PORTABLE_CONFIG = 'test = "python -m pytest -q"\nchecks = []\nsetup = []\n'


def commands():
    """Each command's arguments and flags, and which of them `--help` lists. Its prose may change."""
    root = click.Context(command_line, **command_line.context_settings)
    names = command_line.list_commands(root)
    listed = {name: bool(re.search(rf"(?m)^  {name} ", root.get_help())) for name in names}
    found = {name: _command(click.Context(command_line.get_command(root, name), root)) for name in names}
    return found | {"planproof": _command(root) | {"commands in help": listed}}


def _command(context):
    shown, found = re.findall(r"[\w-]+", context.get_help()), {}
    parameters = context.command.get_params(context)
    for position, argument in enumerate(p for p in parameters if isinstance(p, click.Argument)):
        found[f"argument {position}"] = _parameter(argument)
    for option in (p for p in parameters if isinstance(p, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            traits = {
                "takes a value": not option.is_flag,
                "repeats": option.multiple,
                "in help": flag in shown,
            }
            found[flag] = _parameter(option) | {"takes a value": traits.pop("takes a value")}
            found[flag] |= {name: True for name, holds in traits.items() if holds}
    return found


def _parameter(parameter):
    found = {} if parameter.required else {"optional": True}
    choices = getattr(parameter.type, "choices", ())
    return found | ({"choices": dict.fromkeys(choices, True)} if choices else {})


def api():
    """The public names, with each class's attributes and each function's parameters."""
    found = {}
    for name in planproof.__all__:
        value = getattr(planproof, name)
        if inspect.isclass(value):
            is_error = issubclass(value, Exception)
            names = set(dir(value("cause"))) - set(dir(Exception)) if is_error else dir(value)
            found[name] = {attribute: True for attribute in sorted(names) if not attribute.startswith("_")}
        else:
            parameters = inspect.signature(value).parameters.values()
            found[name] = {
                each.name: {"position": None if each.kind is each.KEYWORD_ONLY else position}
                | ({} if each.default is each.empty else {"default": repr(each.default)})
                for position, each in enumerate(parameters)
            }
    return found


def documents(shop):
    """The exit code and JSON of each command, on a task that is mended once and one that is handed out."""
    tax = task("T1", "Files: `shop/tax.py`, `tests/test_tax.py`", "Verify: `test -f shop/tax.py`")
    shop.plan(tax, task("T2", "Depends on: T1"), config=NO_SUITE)
    reviews = [verdict("revise"), verdict("approve")]
    shop.script({"T1:implement": [{"write": WRONG}, {"write": GOOD}], "T1:review": reviews})
    ran = {
        "show": shop.cli("show", "plan.md", "--json"),
        "run, unapproved": shop.run(),
        "run": shop.run("--yes", "--only", "T1"),
        "status": shop.cli("status", "--json"),
        "next": shop.cli("next", "plan.md", "--json"),
    }
    shop.commit({"planproof.toml": PORTABLE_CONFIG})
    shop.write(GOOD)
    ran["verify"] = shop.cli("verify", "--json")
    return {name: {"exit code": each.code, "json": _steady(each.json, shop)} for name, each in ran.items()}


def _steady(value, shop, key=None):
    """Replace what differs from run to run, and the prompt, whose wording is no interface."""
    if isinstance(value, dict):
        return {name: _steady(item, shop, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_steady(item, shop, key) for item in value]
    if isinstance(value, float) or (key == "seconds" and isinstance(value, int)):
        return "<number>"
    if not isinstance(value, str):
        return value
    if key in ("prompt", "worktree"):
        return f"<{key}>" if value else value
    for local, name in ((shop.agent, "<agent>"), (str(shop.root), "<root>"), (sys.prefix, "<python>")):
        value = value.replace(local, name)
    value = re.sub(r"\b[0-9a-f]+-(T\d)-\d+-", r"<run>-\1-<mark>-", value)
    return re.sub(r"\b[0-9a-f]{7,}\b", "<hash>", value)


def losses(released, current, path=""):
    """Each released key or value that is gone or changed. Keys and list items may be added."""
    if isinstance(released, dict) and isinstance(current, dict):
        for key, value in released.items():
            if key in current:
                yield from losses(value, current[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(released, list) and isinstance(current, list) and len(current) == len(released):
        for index, (was, now) in enumerate(zip(released, current, strict=True)):
            yield from losses(was, now, f"{path}/{index}")
    elif isinstance(released, list) and isinstance(current, list):
        remaining = iter(current)
        for index, was in enumerate(released):
            if all(any(losses(was, now)) for now in remaining):
                yield f"{path}/{index} was {was!r}, and is not in its place in {current!r}"
                return
    elif released != current or type(released) is not type(current):
        yield f"{path} was {released!r}, and is {current!r}"
