import pytest

from planproof.text.encoding import Edit, appended, decode, patched


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_edit_takes_the_encoding_and_the_line_ending(encoding, ending):
    data = "one café\ntwo\nthree\n".replace("\n", ending).encode(encoding)
    start = decode(data).index("three")
    expected = "one café\ntwo\n€3\n4\n".replace("\n", ending).encode(encoding)
    assert patched(data, [Edit(start, start + 5, "€3\n4")]) == expected


@pytest.mark.parametrize("data", [b"caf\xc3\xa9\r\ncaf\xe9 \x81\nend", b"\xef\xbb\xbf\xe9\rend"])
def test_a_file_in_no_one_encoding_keeps_its_other_bytes(data):
    start = decode(data).index("end")
    assert patched(data, [Edit(start, start + 3, "END")]) == data.replace(b"end", b"END")


def test_big_endian_utf_16_stays_big_endian():
    assert appended("\ufeffé".encode("utf-16-be"), "b\n") == "\ufeffé\nb\n".encode("utf-16-be")


def test_a_windows_1252_file_stays_readable_when_given_an_emoji():
    assert decode(appended(b"caf\xe9", "✅ done\n")) == "café\n? done\n"


def test_an_empty_file_is_read_without_a_warning(caplog):
    assert appended(b"", "é\n") == "é\n".encode()
    assert not caplog.records
