import csv
import json
import sys

import pytest

from marl_ros.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(line):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["marl-ros", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return json.loads(out) if stop.value.code == 0 else (stop.value.code, out, err)

    return run


def test_solve(run):
    table = run("game solve battle-of-the-sexes --json")["table"]
    assert [row["row"][0] for row in table] == pytest.approx([1, 0, 0.6])
    assert [row["replicator"] for row in table] == ["stable", "stable", "unstable"]


def test_check_takes_fractions(run):
    result = run("game check rock-paper-scissors --row 1/3,1/3,1/3 --background 2 --json")
    assert (result["nash"], result["ess"], result["stability"]) == (True, False, "unstable")


def test_fictitious_play_reports_its_cycle(run):
    result = run("game fictitious lecture-cycle --row-weights 1,1.5 --column-weights 1,1.5 --json")
    assert (result["cycle_period"], result["row_frequencies"]) == (2, [0.5, 0.5])


def test_replicator_finds_the_mixed_population(run, tmp_path):
    result = run(
        "game replicator hawk-dove --discrete --background 2 --time 99 "
        "--csv a.csv --plot a.svg --json"
    )
    assert result["final_row_shares"] == pytest.approx([0.5, 0.5])
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 101
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_exploit(run, tmp_path):
    result = run(
        "game exploit prisoners-dilemma --opponent tit-for-tat --response-dot r.dot --json"
    )
    assert (result["identified"], result["late_payoff"]) == (True, 3)
    assert '0 [label="cooperate"]' in (tmp_path / "r.dot").read_text()


def test_names_stay_text_in_tables_and_plots(run, tmp_path):
    (tmp_path / "g.yaml").write_text("rows: ['=1+1', '$\\oops$']\npayoffs: [[0, 1], [1, 0]]")
    run("game fictitious g.yaml --rounds 2 --csv g.csv --plot g.png --json")
    with (tmp_path / "g.csv").open(encoding="utf-8-sig") as table:
        assert [row["s_i"] for row in csv.DictReader(table)] == ["'=1+1", "$\\oops$"]


def test_reproduce_writes_a_figure_and_a_table(run, tmp_path):
    result = run("reproduce fictitious-cycle --out here --json")
    figure, table = (tmp_path / name for name in result["files"])
    assert figure.read_bytes().startswith(b"\x89PNG")
    assert table.read_text().splitlines()[1] == "0,a,c,2.0,1.5,2.0,1.5"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("game solve missing.yaml", "missing.yaml: No such file"),
        ("game check hawk-dove --row 0.5,0.6", "sum to 1.1"),
        ("game check hawk-dove --row 0.5;0.5", "separate numbers with commas"),
        ("game replicator hawk-dove --time nan", "duration"),
        ("game replicator stag-hunt --discrete --time 2.5", "whole number"),
        ("game fictitious shapley --rounds 10000000 --csv a.csv", "at most"),
        ("game fictitious shapley --plot a.doc", ".png, .pdf or .svg"),
        ("game exploit shapley --opponent tit-for-tat", "two actions"),
        ("game exploit stag-hunt --discount 1", "below 1"),
        ("reproduce gridwrld", "did you mean 'gridworld'"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, line, message):
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("line", "clash"),
    [
        ("fictitious g.yaml --csv g.yaml", "an input"),
        ("replicator g.yaml --csv link.csv", "an input"),
        ("exploit prisoners-dilemma --opponent g.yaml --dot ./g.yaml", "an input"),
        ("exploit g.yaml --dot a.dot --response-dot a.dot", "another output"),
        ("fictitious g.yaml --csv arm.marl", "a checkpoint"),
    ],
)
def test_no_output_replaces_an_input_or_a_checkpoint(run, tmp_path, line, clash):
    (tmp_path / "g.yaml").write_text(game := "payoffs: [[1, 0], [0, 1]]")
    (tmp_path / "link.csv").symlink_to("g.yaml")
    code, _, errors = run(f"game {line}")
    assert (code, (tmp_path / "g.yaml").read_text()) == (2, game)
    assert f"it names {clash}" in errors
