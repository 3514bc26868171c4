"""The names of Python's libraries and tools."""

import re

from planproof.syntax.vocabulary import Vocabulary

WORDS = Vocabulary(
    skips=re.compile(r"(pytest\.)?(skip|xfail|importorskip)|.*\b(skipTest|SkipTest)"),
    tests_share_a_process=True,
    constructors=("__init__", "__post_init__"),
    main_guard=re.compile("__name__"),
    equality=("__eq__", "__ne__"),
    runner_names=re.compile(r"(?i)(?<![a-z])(?:py\.?test|unittest)(?![a-z])|^conftest$"),
    runner_variables=re.compile(r"_*PYTEST_[A-Z_]*|_called_from_test"),
    test_modules=re.compile(r"(?:tests|conftest)\b"),
    process=re.compile(r"sys\.(?:modules|argv|orig_argv)|\b(?:environ|getenv|argv|__main__)\b"),
    environment=re.compile(r"\b(?:environ|argv|getenv)\b"),
    call_stack=re.compile(
        r"(?:\w+\.)?(?:_getframe|currentframe|getouterframes|(?:extract|format|walk)_stack)\(\)"
        r"|(?:inspect\.)?stack\(\)"
    ),
    assertions=re.compile(r"(?:\w+\.)*(?:TestCase\.(?:assert|fail)\w*|pytest\.(?:raises|approx|fail))"),
    patches=re.compile(r"(?:.*\.)?(?:patch(?:\.object|\.multiple)?|setattr|stub)"),
    blanket_suppression=re.compile(
        r"#\s*(?i:(?:ruff|flake8)\s*[:=]\s*noqa(?!\s*:\s*(?!ALL\b)\w)|mypy:.*ignore[-_]errors(?!\s*=\s*false)"
        r"|pylint:\s*(?:skip-file|disable-all|disable\s*=\s*(?:[\w-]+\s*,\s*)*(?:all|[CRWEF])\s*(?:,|$))"
        r"|pyre-ignore-all-errors(?!\[)|pytype:\s*skip-file"
        r"|pyright:.*(?:typeCheckingMode\s*=\s*off|reportGeneralTypeIssues=false))"
        r"|#\s*(?:(?:ruff|flake8):\s*noqa:|mypy:\s*disable.error.code)(?:[^,]+,){5}"  # many rules
        r"|#\s*(?:ruff|flake8):\s*noqa:(?:[\w\s]+,)*\s*F\s*(?:,|$)"  # all of pyflakes
    ),
    blanket_at_the_top=re.compile(r"#\s*(?:type|ty|pyright):\s*ignore(?!\[)"),
    narrow_suppression=re.compile(
        r"(?i)\bnoqa\b|\b(?:type|pyright|ty):\s*ignore|pylint:\s*disable|mypy:\s*(?:disable|allow)"
        r"|lint-disable|\bnolint\b|lint[:-]ignore"
    ),
)
