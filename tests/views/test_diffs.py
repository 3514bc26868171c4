from msgspec.structs import replace
from support.results import waiting

from planproof.model.result import Revision
from planproof.views.diffs import UNFOLDED_LINES, Diff, changed_since_revision


def edit(path, added, line=1):
    return f"diff --git a/{path} b/{path}\nindex {line}..9\n@@ -{line},0 +{line} @@\n+{added}\n"


def test_what_other_tasks_landed_meanwhile_is_not_shown_as_the_agents_answer():
    patches = {
        ("old base", "seen"): edit("cart.py", "a") + edit("tax.py", "b"),
        ("new base", "answer"): edit("cart.py", "a", line=40) + edit("tax.py", "c"),
        ("seen", "answer"): edit("cart.py", "theirs") + edit("other.py", "theirs") + edit("tax.py", "c"),
    }
    revision = Revision(("Use c.",), "old base", "seen", "Done.")
    task = replace(waiting(), base="new base", candidate="answer", revision=revision)
    assert changed_since_revision(task, lambda *commits: patches[commits]) == edit("tax.py", "c")


def test_a_thousand_renames_are_not_all_unfolded():
    patch = "".join(f"diff --git a/{n} b/src/{n}\nrename from {n}\nrename to src/{n}\n" for n in range(1000))
    files = list(Diff(patch).files((), 10_000, shared=False))
    assert len(files) == 1000
    assert 0 < sum(file.unfolded for file in files) < UNFOLDED_LINES


def test_a_file_is_listed_by_its_whole_name():
    renamed = "diff --git a/old.py b/new.py\nrename from old.py\nrename to new.py\n"
    files = Diff(edit("plan b/tax.py", "a") + renamed).files((), 10_000, shared=False)
    assert [file.part.path for file in files] == ["plan b/tax.py", "new.py"]
