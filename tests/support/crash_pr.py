"""The crash campaign for `planproof pr`, with the real gh and the scripted forge."""

import shutil

from support.crash_campaign import Campaign
from support.crash_scenarios import PR_SCENARIOS
from support.forge import ScriptedForge

_HALFWAY = "#!/bin/sh\necho halfway; sleep 0.1\n"


class PrCampaign(Campaign):
    """The forge is outside `disk`, and is put back with it before each trial."""

    scenarios = PR_SCENARIOS

    def _prepare(self):
        self.shop.write({".git/hooks/pre-push": _HALFWAY})
        (self.shop.repo / ".git/hooks/pre-push").chmod(0o755)
        self.forge = ScriptedForge("github", self.shop, self.folder / "forge")
        self.scenario.prepare(self.shop, self.forge)
        shutil.rmtree(self.cache)
        self.env, self._forge_state = self.forge.environment(self.env), self.forge.state
        shutil.copytree(self.forge.folder / "acme", self.folder / "pristine-remote")
        self.launcher = self.forge.offline

    def _arguments(self, command):
        return [command, *self.scenario.arguments]

    def reset(self):
        super().reset()
        shutil.rmtree(self.forge.folder / "acme")
        shutil.copytree(self.folder / "pristine-remote", self.forge.folder / "acme")
        with self.forge.editing() as state:
            state |= self._forge_state

    def check(self, **_):
        self._check_nothing_is_left()
        (pull,) = self.forge.state["pulls"]
        tips = self.shop.git("for-each-ref", "--format=%(objectname)\t%(refname)", "refs/heads/")
        assert self.shop.git("ls-remote", "--refs", "origin") == tips
        assert pull["body"].count("What changed") == 1 and not self._lines("calls"), pull
        self.scenario.recorded(self.shop, pull)
