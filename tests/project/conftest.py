import json
import shutil
import subprocess

import pytest

from planproof.project.detect import detect_projects


@pytest.fixture
def detect(tmp_path, monkeypatch):
    """Detects in the given files, with only git and the named tools on PATH."""
    tools, root = tmp_path / "bin", tmp_path / "repo"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tools))

    def detected(files, *programs):
        for name in programs:
            (tools / name).touch(0o755)
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
        subprocess.run("git init -q && git add -A", shell=True, cwd=root, check=True)
        return detect_projects(root)

    return detected
