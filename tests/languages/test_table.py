import subprocess
import sys

import pytest

from planproof.languages.table import LANGUAGES, syntax_of


@pytest.mark.parametrize("suffix", [suffix for language in LANGUAGES for suffix in language.syntax])
def test_each_listed_syntax_loads_once(suffix):
    syntax = syntax_of(f"src/a{suffix}")
    assert syntax is not None
    assert syntax is syntax_of(f"b{suffix}")


def test_a_file_of_no_known_language_has_no_syntax():
    assert syntax_of("notes.txt") is None


def test_the_table_imports_only_each_languages_facts():
    script = "import sys, planproof.languages.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name.removeprefix("planproof.languages.") for name in loaded if "planproof.languages." in name}
    assert ours == {"table", "language", *(language.name for language in LANGUAGES)}
    assert not [name for name in loaded if name.startswith(("planproof.syntax", "planproof.testing"))]
