import pytest

from planproof.text.shell import (
    fails_if_any_command_does,
    replace_quoted,
    simple_commands,
    split_at_and,
    split_comment,
    statements,
)


def test_statements_come_with_their_operators_and_without_redirections():
    found = statements("A=1 tool 'é b' 2>&1 | tail && (cd x; y) || ! z # note")
    assert found == [
        (";", "A=1 tool 'é b'", ("A=1", "tool", "é b")),
        ("|", "tail", ("tail",)),
        ("&&", "(cd x; y)", ()),
        ("||", "! z", ()),
    ]


def test_simple_commands_are_found_at_any_depth():
    script = '# it\'s a script\nif a; then\n  b "$(c d)" \\\n  e\nfi\n'
    assert simple_commands(script) == (("a",), ("b", "$(c d)", "e"), ("c", "d"))


def test_a_long_chain_and_an_open_quote_are_read():
    assert len(simple_commands(" && ".join(["a"] * 2000))) == 2000
    assert simple_commands('a "b')[0][0] == "a"


@pytest.mark.parametrize("script", ["a", "(cd x && a) && b 2>&1", "a -k 'b|c;d'"])
def test_a_chain_of_ands_keeps_every_failure(script):
    assert fails_if_any_command_does(script)


@pytest.mark.parametrize("script", ["a | b", "a; b", "a\nb", "a || b", "a &", "! a", "a $(b)", "a `b`"])
def test_other_operators_can_hide_a_failure(script):
    assert not fails_if_any_command_does(script)


def test_a_comment_begins_only_outside_quotes_and_words():
    assert split_comment("grep '# é' a#b # it's gone") == ("grep '# é' a#b", "it's gone")


def test_a_line_is_split_only_at_its_outermost_ands():
    assert split_at_and("a '&&' >b && (c && d) | e") == ["a '&&' >b", "(c && d) | e"]


def test_only_closed_strings_are_replaced():
    assert replace_quoted("""a "b 'c'" 'd' "e""", lambda quoted: "_") == 'a _ _ "e'
