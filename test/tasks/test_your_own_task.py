"""The guide's code and commands, run from a package of their own."""

import os

import manual


def test_the_guide_works_as_written(cli, domain, monkeypatch):
    manual.save_files("your-own-task", cli.folder)
    (cli.folder / "my_hunt" / "__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(cli.folder), prepend=os.pathsep)
    commands = manual.commands("your-own-task")
    at_random, _, trained, as_nodes = (cli.result(*words) for words in commands)
    assert trained["mean_steps"] < at_random["mean_steps"] / 4
    assert as_nodes["episodes"] == 3
    assert as_nodes["mean_steps"] < at_random["mean_steps"] / 2
