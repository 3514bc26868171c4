import json

import pytest

from planproof.text.secrets import find, mask, values_in, values_of

RANDOM = "q7Zk2Vw9" + "Xb4Nr8Tj" + "5Hc3Lm6P" + "d1Gs0Yf7" + "Kx2W"
AWS = "AKIA" + "Q3ZJ7K2M5XW4T6LN"
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEF" + RANDOM
PEM = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{KEY_BODY}\n{RANDOM[::-1]}==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("id = {}", AWS),
        ("\x1b[31m{}\x1b[0m", AWS),
        ("git clone https://{}@host.org", "ghp_" + RANDOM),
        ("{}", "sk-ant-" + "api03-" + RANDOM),
        ("{}", "xoxb-" + "8213749501-" + RANDOM),
        ("{}", "sk_live_" + RANDOM),
        ("{}", "AIza" + RANDOM[:35]),
        ("{}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "1c2VyIjoiYW5uIn0." + RANDOM),
        ("postgres://shop:{}@db.shop.io/shop", "hunter" + "2024"),
        ('API_KEY = "{}"', RANDOM),
        ('İ apiKey: string = "{}";', RANDOM),
        ('{{"client_secret": "{}"}}', RANDOM),
        ("export DB_PASSWORD={}", "Tr0ub4" + "dor!3xK9q"),
        ("aws_secret_access_key = {}", RANDOM + "/k+Z"),
        ('os.environ.setdefault("AUTH_TOKEN", "{}")', RANDOM),
        ('token = os.getenv("TOKEN") or "{}"', "glpat-" + RANDOM),
        ('token = os.getenv("API_TOKEN") or "{}"', RANDOM),
        ('const key = process.env.API_KEY ?? "{}";', RANDOM),
        ('TOKEN = "{}"', "9f86d081884c7d65" + "9a2feaa0c55ad015a3bf4f1b"),
        ("Authorization: Bearer {}", RANDOM),
        ('SECRET_KEY = "{}"', "9f86d081884c7d65" + "9a2feaa0c55ad015"),
    ],
)
def test_a_secret_is_found_and_masked_also_inside_json(frame, value):
    text = "first line\n" + frame.format(value)
    assert [secret.likely for secret in find(text)] == [True]
    assert mask(text) == text.replace(value, "[masked]") == mask(mask(text))
    assert json.loads(mask(json.dumps(text))) == mask(text)


def test_a_private_key_loses_its_body_and_keeps_its_lines():
    assert mask(PEM).split("\n")[1:3] == ["[masked]", "[masked]"]
    assert json.loads(mask(json.dumps(PEM))) == mask(PEM)


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        'sha256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"',
        'cache_key = "9f86d081884c7d659a2feaa0c55ad015"',
        f'password_hash = "{RANDOM}"',
        f'"integrity": "sha512-{RANDOM}=="',
        'token = "3f2b8c1e-7d4a-4e9b-a6c5-0f1e2d3c4b5a"',
        'api_key = "your-api-key-goes-here"',
        'password = "correct-horse-battery-staple"',
        'secret = "test-secret-K8s2Jd9x"',
        "token = self.lexer.next_token_v2(source)",
        "password: ${DATABASE_PASSWORD_2}",
        "postgres://user:password@localhost/shop",
        "task-ant-colony-optimisation-for-routing",
        'HEADER = "-----BEGIN PRIVATE' + ' KEY-----"\nassert is_private_key_header(HEADER)',
    ],
)
def test_a_look_alike_is_left_alone(text):
    assert mask(text) == text


def test_a_dummy_in_a_real_shape_is_masked_but_no_alarm():
    assert [secret.likely for secret in find("ghp_" + "abcdefghijklmnopqrstuvwxyz0123456789")] == [False]


@pytest.mark.parametrize(
    "text", ["Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ=", "http://jo:p%40ss%20word@shop.io"]
)
def test_an_encoded_dummy_is_no_alarm(text):
    assert [secret.likely for secret in find(text)] == [False]


def test_known_values_are_masked_where_they_appear_bare():
    assert mask(f"got {RANDOM}!", values_in(f"secret = '{RANDOM}'")) == "got [masked]!"
    assert mask("a short one", ["short", ""]) == "a short one"


def test_values_of_an_environment():
    environment = {
        "SHOP_TOKEN": "hunter-two",
        "PWD": "somewhere-1",
        "SSH_KEY": "/keys/shop",
        "MAX_TOKENS": "10000000",
    }
    assert values_of(environment) == ("hunter-two",)
