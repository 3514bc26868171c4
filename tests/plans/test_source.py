import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planproof.model.errors import PlanproofError
from planproof.plans.text.json_file import JsonFile
from planproof.plans.text.source import MAX_BYTES, MAX_LINES, read_text
from planproof.text.encoding import patched


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\0\0\0\0zip", "not a text file"),
        ("plan".encode("utf-16")[:-1], "not a text file"),
        ("plan".encode("utf-16-le"), "not a text file"),
        (b"x" * (MAX_BYTES + 1), "limit of 10 MB"),
        (b"\n" * (MAX_LINES + 1), "limit of 250,000 lines"),
    ],
    ids=["binary", "torn", "no byte-order mark", "large", "long"],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, data, cause):
    (tmp_path / "p.md").write_bytes(data)
    with pytest.raises(PlanproofError, match=rf"p\.md .*{cause}"):
        read_text(tmp_path / "p.md")


def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "p.md")
    with pytest.raises(PlanproofError, match="not a regular file"):
        read_text(tmp_path / "p.md")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"a": 1,\n"b" 2}', r"p\.json:3: not valid JSON"), ("[" * 5000, r"p\.json:1: nested deeper")],
    ids=["syntax", "depth"],
)
def test_bad_json_names_its_line(text, cause):
    with pytest.raises(PlanproofError, match=cause):
        JsonFile(text, "p.json")


def test_json_keeps_its_layout_around_a_changed_and_a_new_key():
    text = '{\n\t"n": 1.50,\n\t"t": [ {\n\t\t"s" : "old"\n\t} ]\n}'
    file = JsonFile(text)
    edited = patched(text.encode(), file.assign(("t", 0), {"s": "new", "k": True})).decode()
    assert edited == text.replace('"old"', '"new",\n\t\t"k": true')
    assert file.line("t", 0, "s") == 4


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\,:[}é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from('ab",'), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]))
def test_assigning_in_json_is_updating_the_object(old, new, indent):
    text = json.dumps([0, old], indent=indent)
    assert json.loads(patched(text.encode(), JsonFile(text).assign((1,), new))) == [0, old | new]
