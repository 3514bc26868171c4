"""The names of JavaScript's libraries and tools."""

import re

from planproof.syntax.vocabulary import Vocabulary

WORDS = Vocabulary(
    skips=re.compile(r"(t|ctx|context|this)\.(skip|todo)|skip"),
    test_handle="t",
    inline_test_signs=(b"import.meta.vitest",),
    constructors=("constructor",),
    main_guard=re.compile(r"require\.main|import\.meta|process\.argv"),
    runner_names=re.compile(r"(?i)(?<![a-z])(?:jest|vitest|mocha)(?![a-z])"),
    runner_variables=re.compile(r"JEST_WORKER_ID|VITEST(?:_[A-Z_]+)?|NODE_TEST_CONTEXT|__vitest_\w+"),
    runner_probes=re.compile(r"(?:typeof |globalThis\.|global\.)(?:jest|vi|describe|it|expect)"),
    process=re.compile(r"\b(?:argv|execArgv|globalThis)\b|process\.env"),
    environment=re.compile(r"\b(?:argv|[gG]etenv|process\.env|meta\.env)\b"),
    call_stack=re.compile(r"Error\(\)\.stack"),
    assertions=re.compile(r"(?:globalThis|global)\.(?:expect|assert)|assert\.(?:ok|throws|\w*[eE]qual)"),
    patches=re.compile(
        r"(?:.*\.)?(?:patch|spyOn|replaceProperty|stub)|(?:t\.)?mock\.method|sinon\.replace|Object\.defineProperty"
    ),
    blanket_suppression=re.compile(
        r"/[/*][/*\s]*(?is:@ts-nocheck|@noflow|biome-ignore-all lint\s*:"
        r"|(?:[eo][sx]lint-disable|tslint:disable|deno-lint-ignore-file)\s*(?:--.*|\*/|$))"
        r"|/\*\s*eslint-disable\s(?:[^,]+,){5}"  # many rules
    ),
    narrow_suppression=re.compile(r"(?i)lint-disable|@ts-(?:ignore|expect-error)|biome-ignore|lint-ignore"),
)
