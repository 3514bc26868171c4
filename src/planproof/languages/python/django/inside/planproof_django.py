"""Runs at the start of the project's own Python, 3.6 or later, and changes how Django makes test databases.

Each is named for the worktree's slot. One that was kept, by `--reuse-db` or `--keepdb`, is used again only
if it was made from the same migrations and models. Django never asks before it replaces one.
"""

# Only what Python has loaded already, since every process pays for this module.
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
LONGEST_NAME = 45
"""PostgreSQL cuts names at 63 characters, and Django's parallel runs add a suffix after ours."""


def with_slot(name: str) -> str:
    import hashlib
    from pathlib import Path

    slot = Path(HERE, "slot").read_text()
    if len(name) > LONGEST_NAME and "/" not in name:
        name = name[: LONGEST_NAME - 8] + hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{name}_planproof{slot}"


def schema_digest(connection: "Any") -> str:
    """Return a digest of all that decides a new test database's tables and first rows."""
    import hashlib
    from importlib import import_module
    from pathlib import Path

    apps = import_module("django.apps").apps
    migrations = import_module("django.db.migrations.loader").MigrationLoader(None, ignore_no_migrations=True)
    digest = hashlib.sha256(repr(connection.settings_dict["TEST"].get("MIGRATE")).encode())
    for key, migration in sorted(migrations.disk_migrations.items()):
        file = sys.modules[type(migration).__module__].__file__
        digest.update(repr(key).encode() + Path(str(file)).read_bytes())
    # An app without migrations gets its tables straight from its models.
    for model in apps.get_models(include_auto_created=True):
        meta = model._meta
        columns = [
            (field.column, field.db_parameters(connection), field.null, field.unique)
            for field in meta.local_concrete_fields
        ]
        constraints = list(map(repr, getattr(meta, "constraints", ())))
        digest.update(repr((meta.db_table, columns, meta.unique_together, constraints)).encode())
    return digest.hexdigest()


def afresh_if_stale(create: "Any") -> "Any":
    """Wrap `create_test_db` or `clone_test_db`."""
    import inspect
    from pathlib import Path

    def wrapper(self: "Any", *arguments: "Any", **options: "Any") -> "Any":
        call = inspect.signature(create).bind(self, *arguments, **options)
        call.arguments["autoclobber"] = True
        name = "-".join(map(str, (self._get_test_db_name(), call.arguments.get("suffix", ""))))
        stamp = Path(HERE, "databases", name.replace("/", "-"))
        writable = os.access(HERE, os.W_OK)  # in an agent's sandbox it is not, and then nothing is reused
        wanted = writable and call.arguments.get("keepdb") and schema_digest(self.connection)
        call.arguments["keepdb"] = bool(wanted) and stamp.exists() and stamp.read_text() == wanted
        if writable and stamp.exists():
            stamp.unlink()  # should the migrations fail half-way
        result = create(*call.args, **call.kwargs)
        if wanted:
            stamp.parent.mkdir(exist_ok=True)
            stamp.write_text(str(wanted))
        return result

    return wrapper


def patch_base(module: "Any") -> None:
    creation = module.BaseDatabaseCreation
    usual_name = creation._get_test_db_name
    creation._get_test_db_name = lambda self: with_slot(usual_name(self))
    creation.create_test_db = afresh_if_stale(creation.create_test_db)
    creation.clone_test_db = afresh_if_stale(creation.clone_test_db)


def patch_sqlite(module: "Any") -> None:
    creation = module.DatabaseCreation
    usual_name = creation._get_test_db_name

    def name_for_slot(self: "Any") -> str:
        name = str(usual_name(self))
        return name if self.is_in_memory_db(name) else with_slot(name)

    creation._get_test_db_name = name_for_slot


class Patcher:
    """An import hook that patches two of Django's modules once they have been loaded."""

    def __init__(self) -> None:
        self._waiting = {
            "django.db.backends.base.creation": patch_base,
            "django.db.backends.sqlite3.creation": patch_sqlite,
        }

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self._waiting:
            return None
        from importlib.util import find_spec

        patch = self._waiting.pop(name)
        spec: Any = find_spec(name)
        load = spec.loader.exec_module

        def load_and_patch(module: "Any") -> None:
            load(module)
            patch(module)

        spec.loader.exec_module = load_and_patch
        return spec


def run_hidden_sitecustomize() -> None:
    """Run the `sitecustomize` that ours stands in front of, if there is one."""
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours


if os.environ.get("PLANPROOF_DJANGO") != "off":
    sys.meta_path.insert(0, Patcher())
