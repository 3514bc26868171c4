from support.shop import CONFIG

AGENT = 'agent_cmd = "true"\n'


def test_init_writes_what_a_run_can_read_and_never_overwrites(shop):
    shop.commit({"planproof.toml": None})
    ran = shop.cli("init")
    assert ran.code == 0, ran
    assert "planproof doctor" in ran.out, ran
    assert 'test = "python -m pytest"' in shop.read("planproof.toml")
    assert [task["id"] for task in shop.cli("show", "plan.md", "--json").json["tasks"]] == ["T1"]
    shop.write({"plan.md": "mine", "planproof.toml": "# mine"})
    assert shop.cli("init").code == 0
    assert (shop.read("plan.md"), shop.read("planproof.toml")) == ("mine", "# mine")


def test_init_installs_the_skill(shop):
    assert shop.cli("init", "--skill").code == 0
    for folder in (".claude", ".agents"):
        assert "planproof next" in shop.read(f"{folder}/skills/planproof/SKILL.md")


def test_doctor_runs_the_suite_in_a_worktree(shop):
    shop.write({"planproof.toml": CONFIG + AGENT, "tests/test_cart.py": "broken, but not committed"})
    ran = shop.cli("doctor")
    assert ran.code == 0, ran
    assert "2 tests, none failing" in ran.out, ran


def test_doctor_names_every_problem_with_its_mend(shop):
    shop.git("config", "--global", "--unset", "user.email")
    shop.write({"planproof.toml": 'test = "true"\nchecks = []\nsetup = ["no-such-installer"]\n'})
    ran = shop.cli("doctor")
    assert ran.code == 2, ran
    assert "3 problems" in ran.out, ran
    for mend in ("git config --global", "--agent-cmd", "Install the missing program"):
        assert mend in ran.out


def test_doctor_refuses_a_dead_suite(shop):
    shop.write({"planproof.toml": AGENT + 'test = "echo no database; false"\nchecks = []\nsetup = []\n'})
    ran = shop.cli("doctor")
    assert ran.code == 2, ran
    assert "no database" in ran.out, ran
