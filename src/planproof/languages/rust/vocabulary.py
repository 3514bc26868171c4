"""The names of Rust's libraries and tools."""

import re

from planproof.syntax.vocabulary import Vocabulary

WORDS = Vocabulary(
    test_handle="t",
    inline_test_signs=(b"#[test]", b"::test]", b"#[cfg(test)]"),
    doc_comment=re.compile("///"),
    equality=("eq", "ne", "partial_cmp"),
    runner_variables=re.compile(r"RUST_TEST_\w+|NEXTEST\w*"),
    runner_probes=re.compile(r'cfg!(?:[^"]|"[^"]*")*\btest\b.*'),
    process=re.compile(r"\b(?:argv|current_exe)\b|env::args"),
    environment=re.compile(r"\b(?:argv|getenv|env::var)\b"),
    call_stack=re.compile(
        r".*(?:Backtrace\.(?:force_)?capture\(\)|Location\.caller\(\)|thread\.current\(\)\.name)"
    ),
    blanket_suppression=re.compile(
        r"#!?\[.*(?:allow|expect)\((?:.*,)?(?:warnings|clippy::all)[,)]|#!\[allow\((?:.*,)?unused[,)]"
    ),
    narrow_suppression=re.compile(r"^#!?\[(?:allow|expect)\("),
)
