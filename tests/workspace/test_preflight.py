import pytest

from planproof.model.config import Config
from planproof.model.errors import PlanproofError
from planproof.workspace import preflight as module
from planproof.workspace.git.repository import Repository


def preflight(shop, **settings):
    return module.preflight(Repository.require(shop.repo), Config(**settings))


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_a_sound_repository_has_no_warnings(shop):
    assert preflight(shop) == []


def test_an_old_git(shop, monkeypatch):
    repository = Repository.require(shop.repo)
    program(shop.root / "git", "echo git version 2.37.9")
    monkeypatch.setenv("PATH", str(shop.root))
    with pytest.raises(PlanproofError, match=r"2\.37\.9 is too old"):
        module.preflight(Repository(repository.root, repository.common_dir), Config())


def test_an_empty_repository(shop):
    shop.git("checkout", "-q", "--orphan", "new")
    with pytest.raises(PlanproofError, match="no commit yet"):
        preflight(shop)


def test_no_identity(shop):
    shop.git("config", "--global", "--unset", "user.email")
    with pytest.raises(PlanproofError, match=r"user\.email"):
        preflight(shop)


@pytest.mark.parametrize(("signer", "words"), [("exit 2", "failed to sign"), ("sleep 60", "no answer")])
def test_a_signer_that_needs_a_person(shop, monkeypatch, signer, words):
    monkeypatch.setattr(module, "SIGNING_SECONDS", 0.5 if "sleep" in signer else 60)
    shop.git("config", "commit.gpgSign", "true")
    shop.git("config", "gpg.program", program(shop.root / "signer", signer))
    with pytest.raises(PlanproofError, match=words):
        preflight(shop)


def test_lfs_in_use_but_not_installed(shop):
    shop.commit({"art/.gitattributes": "*.bin filter=lfs -text\n"})
    with pytest.raises(PlanproofError, match=r"art/\.gitattributes keeps files in Git LFS"):
        preflight(shop)


@pytest.mark.parametrize(
    ("entry", "words"), [("README.md", "tracks"), ("shop", "tracks"), ("../x", "outside")]
)
def test_a_copy_that_cannot_be(shop, entry, words):
    with pytest.raises(PlanproofError, match=words):
        preflight(shop, copy=(entry,))


def test_copies_that_are_missing_or_hold_a_key(shop):
    shop.write({".env": "export OPENAI_API_KEY='dummy-value'\nANTHROPIC_API_KEY=\nPORT=1\n"})
    key, missing = preflight(shop, copy=(".env*", "local/db"))
    assert "OPENAI_API_KEY" in key
    assert "dummy-value" not in key
    assert "local/db" in missing
