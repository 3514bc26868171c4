"""Lists every stored field by its path in the JSON, so that classes may be renamed and moved."""

import msgspec
from msgspec import inspect

from released.product import STORED_TYPES, as_json


def describe():
    """Such as `entry.event<Decided>.message`, with the values that it accepts and its default."""
    found = {}
    for root, kind in STORED_TYPES.items():
        _describe(inspect.type_info(kind), root, found)
    return found


def _describe(kind, path, found):
    accepts = found.setdefault(path, {}).setdefault("accepts", [])
    match kind:
        case inspect.UnionType():
            for member in kind.types:
                _describe(member, path, found)
        case inspect.StructType() if path == "result.sync":  # a result again
            accepts.append("object")
        case inspect.StructType():
            tag = f"<{kind.tag}>" if kind.tag else ""
            accepts.append(f"{kind.tag_field}={kind.tag}" if tag else "object")
            for field in kind.fields:
                place = f"{path}{tag}.{field.encode_name}"
                _describe(field.type, place, found)
                if not field.required:
                    factory = field.default_factory
                    default = field.default if factory is msgspec.NODEFAULT else factory()
                    found[place]["default"] = as_json(default)
        case inspect.LiteralType():
            accepts += [repr(value) for value in kind.values]
        case inspect.CollectionType():
            accepts.append("array")
            _describe(kind.item_type, f"{path}[]", found)
        case inspect.TupleType():
            accepts.append(f"array of {len(kind.item_types)}")
            for item in kind.item_types:
                _describe(item, f"{path}[]", found)
        case _:
            accepts.append(type(kind).__name__.removesuffix("Type").lower())
    accepts[:] = sorted(set(accepts))


def breaches(released, current):
    """Each reason why what the release stored would not be read as it was meant."""
    for path, was in released.items():
        now = current.get(path)
        if now is None:
            yield f"{path} is gone"
        elif lost := set(was["accepts"]) - set(now["accepts"]):
            yield f"{path} no longer accepts {sorted(lost)}"
        elif "default" in was and ("default" not in now or now["default"] != was["default"]):
            yield f"{path} had the default {was['default']!r}, and is now {now}"
    objects = {_owner(path) for path in released}
    for path, now in current.items():
        is_new_field = path not in released and not path.endswith("[]")
        if is_new_field and "default" not in now and _owner(path) in objects:
            yield f"{path} is new and has no default"


def _owner(path):
    return path.rpartition(".")[0] or path


def as_released(value, path, released):
    """A JSON value without the fields that the release did not have, or that are at its default."""
    if isinstance(value, list):
        return [as_released(item, f"{path}[]", released) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    if any(kind.startswith("type=") for kind in released.get(path, {}).get("accepts", ())):
        kept["type"] = value.get("type")
        path = f"{path}<{kept['type']}>"
    for name, item in value.items():
        if field := released.get(f"{path}.{name}"):
            item = as_released(item, f"{path}.{name}", released)
            if "default" not in field or item != field["default"]:
                kept[name] = item
    return kept
