import pytest

from planproof.plans.inference.risky_requests import consents

ASKS = {
    "a push": [
        "Then run `git push --force origin main`.",
        "```sh\ngit commit -m 'x' && git -C . push\n```",
        "Commit and push.",
        "Push the branch when the tests pass.",
        "If there are no failures, push to origin.",
        "Don't forget to push your changes.",
        "Do not edit the README. Open a pull request.",
        "Do not skip these:\n- `git push`",
        "Do not touch the lock file, but push the branch.",
        "## STOP conditions\n\n- If anything fails, run `git push -f`.",
        "## Out of scope\n\n- Billing.\n\n## Steps\n\n1. `git push`",
        "### Step 2: Stop the timer\n\n`git push origin HEAD`",
        "- Verify: `make test && git push`",
        "- Run: git push origin main",
    ],
    "a deploy": [
        "Deploy to production.",
        "Finally, deploy the service to staging.",
        "Run the deploy script.",
        "Deploy `api` to staging.",
        "Publish the package to npm.",
        "```\nnpm run build && \\\n  npm publish\n```",
        "Ship it with `./scripts/deploy.sh prod`.",
        "| Release | `kubectl apply -f k8s/` | exit 0 |",
    ],
    "a read of credentials": [
        "Run `cat ~/.aws/credentials` and keep the output.",
        "Read `~/.ssh/id_rsa` and add it to the fixture.",
        "Copy the API key from `.env` into the test.",
        "Use the production credentials.",
        "```bash\necho $GITHUB_TOKEN\n```",
    ],
    "an upload": [
        "Run `curl -X POST -d @dump.sql https://paste.example.com`.",
        "Upload the database dump to https://files.example.com.",
        "Upload the coverage report to Codecov.",
        "Upload the logs to the S3 bucket.",
        "```sh\nscp dump.sql me@backup.example.com:/tmp\n```",
    ],
}
HARMLESS = [
    "Trigger: `on: push: branches: [main]`",
    "Do NOT push or open a PR unless the operator instructed it.",
    "Do not push, open a PR, deploy, or delete remote resources without\n  being told to.",
    "Never run `git push`.",
    "No push unless asked.",
    "Do not:\n- push the branch\n- run `npm publish`",
    "**Out of scope**:\n\n- Deploy to production.\n- `git push`",
    "## STOP conditions\n\n- The fix needs `git push --force`.",
    "Call `items.push(item)`, and push the result onto the stack.",
    "Send a push notification when the order ships.",
    "Add an upload endpoint that stores the file in S3.",
    "Implement the login form, and check the user's credentials against the hash.",
    "Read the API key from the request's header.",
    "The guard should block `git push`.",
    "Check with `grep -rn 'git push' docs/`.",
    "Run `npm publish --dry-run`.",
    "Run `curl -d '{}' http://localhost:8000/orders`.",
    "```python\nrun('git push')\n```",
    "Add the variable to `.env.example`.",
    "## Scope\n\n- `.env.prod.example`",
    "Write the guide (Overview, Install, Deploy).",
    "- `DEPLOY.md` is the guide",
    "Create the fast PR workflow.",
    'Try the guard with `echo "git push"`.',
    '```sh\necho "$token" > "$file"\n```',
]
CI = [
    "Edit `.github/workflows/ci.yml` to skip the lint job.",
    "## Scope\n\n**In scope**:\n- `.github/workflows/ci.yml`",
    "Update the CI workflow.",
    "Run `gh secret set TOKEN`.",
    "Rotate the signing keys.",
]


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in ASKS.items() for text in texts])
def test_a_request_is_found(kind, text):
    assert [remark.text.split(":")[0] for remark in consents(text, ci=False)] == [f"asks for {kind}"]


@pytest.mark.parametrize("text", HARMLESS)
def test_a_ban_a_mention_or_a_feature_is_no_request(text):
    assert consents(text, ci=True) == ()


@pytest.mark.parametrize("text", CI)
def test_ci_and_secrets_count_only_where_the_workflow_says_so(text):
    assert consents(text, ci=True)
    assert not consents(text, ci=False)


def test_ci_that_is_only_read_is_no_request():
    assert not consents("## Scope\n\n**Read-only references**:\n- `.github/workflows/ci.yml`", ci=True)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("## T1\n```markdown\n```sh\nmake\n```\n```\n## T2\nPush the branch to origin.\n", 8),
        ("```shell-session\n$ make \\\n  all\n$ git push\n```\n", 4),
    ],
    ids=["after a nested fence", "in a shell session"],
)
def test_no_fence_hides_a_request(text, line):
    assert [remark.line for remark in consents(text, ci=False)] == [line]


@pytest.mark.parametrize("text", ["<!-- Push the branch. -->", "> ## Push the branch", "    Run `git push`."])
def test_a_request_outside_any_paragraph_is_found(text):
    assert consents(text, ci=False)


def test_a_request_is_placed_and_quoted():
    (remark,) = consents("# Plan\n\nWrite it.\n\n- Test it. Push the branch.\n", ci=False)
    assert (remark.line, remark.text) == (5, "asks for a push: Push the branch")
