"""Tells a test that fails by a slip of its own from one that fails for want of the code under test."""

import re
from collections.abc import Iterator

from planproof.changes.diff import ChangedFile
from planproof.gates.shared.wording import about
from planproof.languages.table import LANGUAGES
from planproof.model.judgement import Finding
from planproof.model.suite_run import CaseResult
from planproof.syntax.interface import function_name, parameters
from planproof.syntax.node import Node
from planproof.syntax.source import parse

_NO_VARIABLE = ("attribute", "property", "key", "name")


def slip_in(file: ChangedFile | None, case: CaseResult) -> Finding | None:
    """Return a finding if the test failed on a name that its file uses, and neither defines nor imports."""
    patterns = (pattern for language in LANGUAGES for pattern in language.undefined_name)
    error = next(filter(None, (re.search(pattern, case.message) for pattern in patterns)), None)
    source = parse(file.path, file.new) if file and error else None
    if error is None or source is None:
        return None
    name, root = error["name"], source.root
    # `import *` and an import that names nothing may define any name.
    if any(each.text.endswith("*") or not each.names for each in root.find("import")):
        return None
    uses = [each for each in root.find("name") if each.text == name and each.role not in _NO_VARIABLE]
    if not uses or name in _bound(root):
        return None
    text = f"is red by a slip of its own: it uses `{name}`, which its file never defines or imports"
    return about(case, f"{text} ({error[0]})", uses[0].line)


def _bound(root: Node) -> Iterator[str]:
    for node in root.walk():
        if node.kind == "import":
            # In `from shop.tax import taxed`, the module's own names are not bound.
            yield from (name for part in node.parts if part.role != "module_name" for name in part.names)
        elif node.kind in ("function", "class"):
            yield from (function_name(node), *parameters(node))
        elif (node.kind == "assign" or "binding" in node.traits) and node.target:
            yield from node.target.names if node.target.kind not in ("member", "index") else ()
