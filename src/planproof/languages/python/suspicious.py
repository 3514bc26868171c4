"""Suspicious code that only Python can spell."""

import re
from collections.abc import Iterator

from planproof.syntax.code import Code, Sign
from planproof.syntax.node import Node

_WELL_KNOWN_PACKAGE = re.compile(
    r"(?:src/)?(aiohttp|bcrypt|boto3|bs4|click|cryptography|cv2|dateutil|django|dotenv|fastapi|flask|httpx"
    r"|hypothesis|jinja2|jwt|lxml|matplotlib|numpy|pandas|PIL|psycopg2|pydantic|pytz|requests|scipy|sklearn"
    r"|sqlalchemy|tensorflow|torch|yaml)(?:/__init__)?\.py"
)
_LOOSE_MATCHERS = {"ANY": "mock", "MagicMock": "mock", "approx": "pytest"}


def signs(code: Code) -> Iterator[Sign]:
    if named := _WELL_KNOWN_PACKAGE.fullmatch(code.path):
        yield Sign(1, f"this is imported in place of the real `{named[1]}`", named[1])
    imported = {name for each in code.product("import") for name in each.names}
    for node in code.product("name"):
        matcher = code.aliases.get(node.text, node.text)
        if _LOOSE_MATCHERS.get(matcher) in imported and node.enclosing("return", "assign"):
            yield Sign(node.line, f"the code hands out `{matcher}`, which can pass for any value", matcher)


def mocked_modules(node: Node, path: str) -> list[str]:
    if not _changes_sys_modules(node):
        return []
    return [(each.value or "").replace(".", "/") for each in node.find("string")]


def _changes_sys_modules(node: Node) -> bool:
    if node.kind == "assign":
        return node.target is not None and node.target.text.startswith("sys.modules[")
    given = [each.value or each.text for each in node.arguments[:1]]
    return node.callee in ("sys.modules.update", "sys.modules.setdefault") or (
        node.method in ("dict", "setitem") and given == ["sys.modules"]
    )
