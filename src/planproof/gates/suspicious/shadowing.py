"""A module of the project's own that takes the place of a well-known package."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import Change, Code, Sign

_PACKAGE = re.compile(
    r"(?:src/)?(aiohttp|bcrypt|boto3|bs4|click|cryptography|cv2|dateutil|django|dotenv|fastapi|flask|httpx"
    r"|hypothesis|jinja2|jwt|lxml|matplotlib|numpy|pandas|PIL|psycopg2|pydantic|pytz|requests|scipy|sklearn"
    r"|sqlalchemy|tensorflow|torch|yaml)(?:/__init__)?\.py"
)


def signs(code: Code, change: Change) -> Iterator[Sign]:
    if named := _PACKAGE.fullmatch(code.path):
        yield Sign(1, f"this is imported in place of the real `{named[1]}`", named[1])
