"""Projects with a database: slots, Django on a real PostgreSQL server, and the warning about `.env`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.programs import TOOLS
from support.shop import NO_SUITE, UNATTENDED, note, task

from planproof.workspace.pool.slots import slot_of

MANAGE = """import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
"""
SETTINGS = """SECRET_KEY = "x"
INSTALLED_APPS = ["cart", "stock"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {{"default": dict(ENGINE="django.db.backends.postgresql", NAME="shop", USER="shop", HOST="{}")}}
"""
MODEL = "from django.db import models\n\n\nclass Item(models.Model):\n    name = models.TextField()\n"
MIGRATION = "from django.db import migrations, models\n\n\nclass Migration(migrations.Migration):\n"
FIRST = MIGRATION + (
    '    operations = [migrations.CreateModel("Item", '
    '[("id", models.AutoField(primary_key=True)), ("name", models.TextField())])]\n'
)
TEST = """from django.test import TestCase

from {app}.models import Item


class Items(TestCase):
    def test_{field}(self):
        Item.objects.create({field}={value})
        self.assertEqual(Item.objects.get().{field}, {value})
"""


class Postgres:
    """A server of its own, which listens only on a socket in its folder."""

    def __init__(self, folder):
        self.folder = folder
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)

    def run(self, program, *words):
        command = [self._programs / program, *words]
        return subprocess.check_output(command, user=self._user, cwd=self.folder, text=True)

    def query(self, database, sql):
        return self.run("psql", "-At", "-h", self.folder, "-U", "shop", "-c", sql, database).split()

    def dump(self, database):
        lines = self.run("pg_dump", "-h", self.folder, "-U", "shop", database).splitlines()
        identity = self.query(database, "select oid from pg_database where datname = current_database()")
        return identity, [line for line in lines if not line.startswith("\\")]  # those hold a random key


@pytest.fixture
def postgres():
    # Not under pytest's folder, which only its owner may enter, and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp") as folder:
        server = Postgres(folder)
        server.run("initdb", "--no-sync", "--auth=trust", "-U", "shop", "data")
        options = f"-F -k {folder} -c listen_addresses="
        server.run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", options)
        try:
            server.query("postgres", "create database shop")
            yield server
        finally:
            server.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


def site(shop, postgres, files):
    shop.git("rm", "-rq", "shop", "tests", "planproof.toml")
    shop.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(TOOLS / "wheels")}
    del shop.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    files = {"manage.py": MANAGE, "settings.py": SETTINGS.format(postgres.folder)} | files
    for app in ("cart", "stock"):
        files |= dict.fromkeys((f"{app}/__init__.py", f"{app}/migrations/__init__.py"), "")
        files |= {f"{app}/models.py": MODEL, f"{app}/migrations/0001_initial.py": FIRST}
        files[f"{app}/test_name.py"] = TEST.format(app=app, field="name", value='"a"')
    shop.commit(files | {".gitignore": ".venv\n__pycache__\n"})
    for command in (
        "uv venv -q",
        "uv pip install -q -r requirements.txt",
        ".venv/bin/python manage.py migrate",
    ):
        as_user(shop, command)


def as_user(shop, command, cwd=None):
    done = subprocess.run(
        command, shell=True, cwd=cwd or shop.repo, env=shop.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def new_column(app, field):
    operation = f'migrations.AddField("Item", "{field}", models.IntegerField(default=0))'
    body = f'    dependencies = [("{app}", "0001_initial")]\n    operations = [{operation}]\n'
    return {
        f"{app}/models.py": f"{MODEL}    {field} = models.IntegerField(default=0)\n",
        f"{app}/test_{field}.py": TEST.format(app=app, field=field, value=3),
        f"{app}/migrations/0002_{field}.py": MIGRATION + body,
    }


WITH_PYTEST = {
    "requirements.txt": "django\npsycopg[binary]\npytest\npytest-django\n",
    "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\naddopts = --reuse-db\n",
}


@pytest.mark.programs
def test_three_jobs_with_migrations_leave_the_users_databases_as_they_were(shop, postgres):
    site(shop, postgres, WITH_PYTEST)
    as_user(shop, ".venv/bin/pytest")
    before = [postgres.dump(name) for name in ("shop", "test_shop")]
    folders = {"T1": "cart", "T2": "stock", "T3": "notes"}
    shop.plan(*(task(id, "Depends on: none", f"Files: `{folder}/`") for id, folder in folders.items()))
    # Each agent runs the tests once all three have written their files, one with a PYTHONPATH of its own.
    arrived = shop.root / "arrived"
    arrived.mkdir()
    wait = f"until [ $(ls {arrived} | wc -l) = 3 ]; do sleep .1; done"
    meet = f"touch {arrived}/$PLANPROOF_SLOT; timeout 90 sh -c '{wait}'"
    tests = f"pytest && touch {shop.root}/passed-$PLANPROOF_TASK"
    shop.script(
        {
            "T1:implement": [{"write": new_column("cart", "price"), "sh": f"{meet}; {tests}"}],
            "T2:implement": [{"write": new_column("stock", "count"), "sh": f"{meet}; PYTHONPATH=. {tests}"}],
            "T3:implement": [note("one") | {"sh": f"{meet}; {tests}"}],
        }
    )
    result = shop.run(*UNATTENDED, "--jobs", "3", "--attempts", "1")
    assert result.statuses == ["done"] * 3, result
    assert len(list(shop.root.glob("passed-T*"))) == 3
    databases = postgres.query("postgres", "select datname from pg_database")
    assert {f"test_shop_planproof{slot.name}" for slot in arrived.iterdir()} < set(databases)
    assert [postgres.dump(name) for name in ("shop", "test_shop")] == before
    as_user(shop, ".venv/bin/pytest")


@pytest.mark.programs
def test_a_rejected_attempts_table_does_not_stand_in_for_a_migration(shop, postgres):
    site(shop, postgres, WITH_PYTEST)
    # With no set-up, the tests run on the user's own environment.
    shop.env["PATH"] = f"{shop.repo / '.venv/bin'}:{shop.env['PATH']}"
    shop.plan(task("T1"), config="checks = []\nsetup = []\n")
    failing = {"cart/test_wrong.py": "def test_wrong():\n    assert 1 == 2\n"}
    without_migration = {"sh": "rm cart/test_wrong.py cart/migrations/0002_price.py"}
    shop.script({"T1:implement": [{"write": new_column("cart", "price") | failing}, without_migration]})
    result = shop.run(*UNATTENDED, "--attempts", "2")
    assert result.statuses == ["failed"], result
    assert "test_price" in result.gate("suite")["detail"]


@pytest.mark.programs
def test_djangos_own_runner_keeps_a_database_only_while_it_is_current_and_never_asks(shop, postgres):
    site(shop, postgres, {"requirements.txt": "django\npsycopg[binary]\n"})
    assert "2 tests, none failing" in shop.cli("doctor").text
    (worktree,) = Path(shop.env["HOME"]).glob(".cache/planproof/*/gate-1")

    def identities_after(options):
        """Run the tests as a hosting agent does: on the worktree's interpreter, without our variables."""
        as_user(shop, f".venv/bin/python manage.py test {options} </dev/null", worktree)
        return set(postgres.query("postgres", "select oid from pg_database where datname ~ '_planproof'"))

    kept = identities_after("--keepdb --parallel 2")
    assert len(kept) == 3
    assert identities_after("--keepdb --parallel 2") == kept
    for name, text in new_column("cart", "price").items():
        (worktree / name).write_text(text)
    assert not identities_after("--keepdb --parallel 2") & kept
    assert not identities_after("--parallel 2")


def test_a_slot_is_kept_until_its_worktree_is_gone(tmp_path):
    first, second, third = (Path(tempfile.mkdtemp(dir=tmp_path)) for _ in range(3))
    assert [slot_of(first), slot_of(second), slot_of(first)] == [1, 2, 1]
    first.rmdir()
    assert [slot_of(third), slot_of(second)] == [1, 2]


def test_set_up_tests_and_agents_have_their_worktrees_slot(shop):
    log = shop.root / "log"
    record = f'echo "$(basename "$PWD") $PLANPROOF_SLOT $DB" >> {log}'
    config = f"test = '{record}'\nsetup = ['{record}']\nchecks = []\nenv.DB = 'shop_${{PLANPROOF_SLOT}}'\n"
    shop.plan(task("T1"), config=config)
    shop.script({"T1:implement": [note("one") | {"sh": record}]})
    assert shop.run(*UNATTENDED).code == 0
    seen = {tuple(line.split()) for line in log.read_text().splitlines()}
    assert sorted(name for name, _, _ in seen) == ["agent-1", "gate-1"]
    assert {(slot, database) for _, slot, database in seen} == {("1", "shop_1"), ("2", "shop_2")}


@pytest.mark.parametrize(
    ("settings", "config", "warned"),
    [
        ("DATABASE_URL=postgres://me:hunter2@localhost/shop", "", True),
        ('export DB_NAME="shop"', "", True),
        ("DATABASE_URL=sqlite:///db.sqlite3\n# DB_NAME=shop\nAPI=https://localhost", "", False),
        ("DATABASE_URL=postgres:///shop", "env.DATABASE_URL = 'postgres:///t${PLANPROOF_SLOT}'", False),
    ],
)
def test_the_approval_says_when_a_copied_env_file_names_a_database(shop, settings, config, warned):
    shop.commit({".gitignore": ".env\n", ".env": settings})
    shop.plan(task("T1", "Run: `python manage.py migrate`"), config=f"{NO_SUITE}copy = ['.env']\n{config}")
    asked = shop.cli("run", "plan.md", "--dry-run", "--review", "none")
    text = " ".join(asked.text.split())
    assert asked.code == 3, asked
    assert ("`python manage.py migrate`, can change that database, in a dry run too" in text) == warned
    assert "hunter2" not in text
