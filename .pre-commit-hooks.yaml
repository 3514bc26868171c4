- id: planproof-verify
  name: Planproof
  description: Runs Planproof's gates on what is about to be committed.
  # pre-commit puts the hook's own environment first on PATH. The project's tests must not get its Python.
  entry: >-
    sh -c 'hook=$VIRTUAL_ENV/bin; unset VIRTUAL_ENV; PATH=${PATH#"$hook":};
    exec "$hook/planproof" verify --staged "$@"' planproof
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
