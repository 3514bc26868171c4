"""Runs `go test` through a wrapper that asks for its JSON events."""

from pathlib import Path

from planproof.testing.runner import Runner
from planproof.testing.shims import run_wrapped

_WITNESS = Path(__file__).with_name("inside") / "go-test-binary.sh"

RUNNER = Runner(
    "go",
    claims=lambda calls: any(
        "test" in (call.after("go") or ()) or call.after("gotestsum") is not None for call in calls
    ),
    run=lambda request: run_wrapped(request, "go", f"{__name__}.go_wrapper", _WITNESS),
)
