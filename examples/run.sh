#!/bin/sh
# Runs one example in a new folder, with a scripted agent. Needs planproof and pytest on PATH.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
name=${1:-}
if [ ! -d "$examples/$name/planned" ]; then
    echo "usage: $0 optimizer|improve|tasks-json|pwk [FOLDER]" >&2
    exit 2
fi
folder=${2:-$(mktemp -d)/library}
mkdir "$folder"
cd "$folder"

cp -R "$examples/project/." .
printf '%s\n' __pycache__/ .pytest_cache/ .pytest-optimizer/ >.gitignore
git init -q -b main
git config user.name Example
git config user.email example@example.invalid
git add . && git commit -qm "Start the library"
cp -R "$examples/$name/planned/." .

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}
run() {
    show planproof run "$1" --yes --agent-cmd "python3 '$examples/scripted_agent.py' $name"
}

echo "The agent here is scripted: it copies the files under examples/$name/turns. The gates are real."
case $name in
optimizer)
    run .pytest-optimizer/plan.json
    ;;
improve)
    plan=plans/001-cap-late-fees.md
    sed "s/PLANNED_AT/$(git rev-parse --short HEAD)/" "$examples/improve/planned/$plan" >"$plan"
    run 001
    ;;
tasks-json)
    run tasks.json
    ;;
pwk)
    git switch -qc renewals
    plan=docs/plans/2026-01-12-renewals-implementation.md
    run "$plan" || [ $? -eq 3 ] # it pauses at the tests checkpoint
    show planproof approve
    run "$plan"
    ;;
esac
show git --no-pager log --oneline --branches
printf '\nThe repository is in %s\n' "$folder"
