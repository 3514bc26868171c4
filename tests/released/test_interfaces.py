"""What users of a release build on is still there. Additions are fine."""

import pytest

from released import interfaces
from released.journals import RELEASES, snapshot

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def assert_kept(release, name, current):
    lost = list(interfaces.losses(snapshot(release, name), current))
    assert not lost, "\n".join(lost)


@each_release
def test_commands_keep_their_flags_and_choices(release):
    assert_kept(release, "commands", interfaces.commands())


@each_release
def test_the_api_keeps_its_names_attributes_and_parameters(release):
    assert_kept(release, "api", interfaces.api())


@each_release
def test_json_documents_keep_their_keys_and_values(release, shop):
    assert_kept(release, "documents", interfaces.documents(shop))


@pytest.mark.parametrize(
    ("current", "kept"),
    [
        ({"a": [0, 1, 2], "b": None, "c": 3}, True),
        ({"a": [1, 2]}, False),
        ({"a": [1], "b": None}, False),
        ({"a": [2, 0, 1], "b": None}, False),
        ({"a": [1, 2], "b": ""}, False),
    ],
)
def test_only_additions_are_tolerated(current, kept):
    assert any(interfaces.losses({"a": [1, 2], "b": None}, current)) is not kept
