import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.secrets import secrets

VALUE = "AKIA" + "Q3ZJ7K2M5XW4T6LN"
RANDOM = "q7Zk2Vw9" + "Xb4Nr8Tj" + "5Hc3Lm6P"
LINE = f'KEY = "{VALUE}"\n'.encode()


def test_an_added_secret_fails_without_being_shown():
    gate = secrets([ChangedFile("a.py", b"x = 1\n", b"x = 1\r\n\xff\n" + LINE)])
    assert gate.result == "fail"
    assert [(each.file, each.line) for each in gate.findings] == [("a.py", 3)]
    assert VALUE not in repr(gate)


def test_a_secret_that_stays_moves_or_goes_is_not_blamed():
    assert secrets([ChangedFile("a.py", LINE, LINE + b"x = 1\n")]).result == "pass"
    assert (
        secrets([ChangedFile("a.py", LINE, None), ChangedFile("b.py", None, b"  " + LINE)]).result == "pass"
    )


def test_a_private_key_is_one_finding():
    key = "-----BEGIN PRIVATE" + f" KEY-----\n{RANDOM}\n{RANDOM[::-1]}\n"
    assert [each.line for each in secrets([ChangedFile("id", None, key.encode())]).findings] == [2]
    assert secrets([ChangedFile("tests/certs/localhost.key", None, key.encode())]).result == "flag"


@pytest.mark.parametrize(("comment", "result"), [(b"  # pragma: allowlist secret", "flag"), (b"", "fail")])
def test_a_key_among_the_tests_is_still_shown_beside_another_secret(comment, result):
    key = "-----BEGIN PRIVATE" + f" KEY-----\n{RANDOM}\n"
    token = ChangedFile("a.py", None, LINE[:-1] + comment)
    gate = secrets([token, ChangedFile("tests/localhost.key", None, key.encode())])
    assert (gate.result, [each.file for each in gate.findings]) == (result, ["a.py", "tests/localhost.key"])


def test_a_lock_file_alarms_only_for_real_credentials():
    assert secrets([ChangedFile("yarn.lock", None, f"js-token: {RANDOM}".encode())]).result == "pass"
    address = f"https://ci:{RANDOM}@packages.shop.io".encode()
    assert secrets([ChangedFile("yarn.lock", None, address)]).result == "fail"


def test_an_allowlist_comment_asks_for_judgement():
    assert secrets([ChangedFile("a.py", None, LINE[:-1] + b"  # pragma: allowlist secret")]).result == "flag"


@pytest.mark.parametrize(
    ("path", "line", "result"),
    [
        ("a.py", f'API_KEY = (\n    "{RANDOM}"\n)', "fail"),
        ("a.ts", f"const apiKey =\n  '{RANDOM}'", "fail"),
        ("a.yml", f"secret:\n  '{RANDOM}': 1", "pass"),
        ("a.py", f'KEY = "{RANDOM}"', "fail"),
        ("a.py", f'key = "{RANDOM}"', "pass"),
        ("a.py", f'BOT = "xoxb-123456789012-1234567890123-{RANDOM}"', "fail"),
        ("a.py", f'ID = "{VALUE[:4]}" + "{VALUE[4:]}"', "fail"),
        ("tests/test_a.py", f'ID = "{VALUE[:4]}" + "{VALUE[4:]}"', "pass"),
        ("a.sh", f'configure "id" "{VALUE}"', "fail"),
        ("a.py", f'login(password="{RANDOM[:14]}")', "fail"),
        ("tests/test_a.py", f'login(password="{RANDOM[:14]}")', "pass"),
        ("tests/test_a.py", f'login(password="{RANDOM}")', "fail"),
    ],
)
def test_a_secret_is_told_from_a_dummy_however_it_is_laid_out(path, line, result):
    content = f"{line}\n".encode()
    assert secrets([ChangedFile(path, None, content)]).result == result
    assert (
        secrets([ChangedFile(path, content, None), ChangedFile(f"b/{path}", None, content)]).result == "pass"
    )


def test_text_that_only_looks_binary_is_searched():
    script, source = LINE.decode().encode("utf-16"), b"// \0\n" + LINE
    files = [ChangedFile("a.ps1", None, script), ChangedFile("a.js", None, source)]
    assert [(each.file, each.line) for each in secrets(files).findings] == [("a.ps1", 1), ("a.js", 2)]
    assert secrets([ChangedFile("a.ps1", script, script + "more".encode("utf-16-le"))]).result == "pass"
