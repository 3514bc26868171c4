"""Runs `cargo test` through a wrapper that reads the test harness's output."""

from planproof.testing.runner import Runner
from planproof.testing.shims import run_wrapped

RUNNER = Runner(
    "cargo",
    claims=lambda calls: any({"test", "t"} & set(call.after("cargo") or ()) for call in calls),
    run=lambda request: run_wrapped(request, "cargo", f"{__name__}.cargo_wrapper"),
)
