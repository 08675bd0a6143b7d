"""`marl-ros explain`, against the trainer's own choices and against a recording."""


def test_a_policy_and_its_recording_are_explained_alike(cli, domain):
    cli.result("train", "pursuit", "--learner", "commands", "--steps", 20_000)
    played = cli.result("explain", "pursuit.marl", "--steps", 8)["steps"]
    assert len(played) == 8
    for parent, child in (step["agents"] for step in played):
        assert parent["action"] == max(parent["values"], key=parent["values"].get)
        assert set(parent["values"]) <= {"stay", "east", "north", "west", "south"}
        proposal = child["commands_heard"]["hunter_0"]
        assert proposal == parent["commands_sent"]["hunter_1"]
        best = max(child["values"], key=child["values"].get)
        assert child["action"] == (proposal["action"] if child["followed"] else best)

    cli.result("run", "pursuit.marl", "--episodes", 8, "--speed", "max", "--record", "bag")
    recorded = cli.result("explain", "bag", "--policy", "pursuit.marl", "--steps", 1000)["steps"]
    assert [step["agents"] for step in recorded[:8]] == [step["agents"] for step in played]
    assert "did you mean 'hunter_1'" in cli.refusal("explain", "bag", "--agent", "hunter1")
