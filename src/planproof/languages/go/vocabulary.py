"""The names of Go's libraries and tools."""

import re

from planproof.syntax.vocabulary import Vocabulary

WORDS = Vocabulary(
    skips=re.compile(r"\w+(\.T\(\))?\.(Skipf?|SkipNow)"),
    test_handle="t",
    run_on_load=("init",),
    runner_probes=re.compile(r"testing\.Testing\(\)"),
    process=re.compile(r"os\.(?:Args|Executable)|flag\.Lookup|\b(?:environ|getenv|argv)\b"),
    environment=re.compile(r"\b(?:argv|[gG]etenv|LookupEnv)\b"),
    call_stack=re.compile(r"runtime\.(?:Callers?|Stack)\(\)|debug\.Stack\(\)"),
    patches=re.compile(r"(?:.*\.)?(?:ApplyFunc|Patch|patch|stub)"),
    blanket_suppression=re.compile(r"(?i)/[/*][/*\s]*(?:lint:file-ignore (?:\*|all)|revive:disable\s*$)"),
    blanket_at_the_top=re.compile(r"//\s*nolint(?::all)?(?:\s|$)"),
    blanket_at_line_start=re.compile("//nolint:all"),  # covers the whole declaration below
    narrow_suppression=re.compile(r"(?i)\bnolint\b|lint:ignore"),
)
