"""`marl-ros train` and `marl-ros eval`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report

INTERRUPTED = 130


def train(
    context: typer.Context,
    scenario: options.Scenario,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="[default: the file resumed, or a new TASK.marl]"),
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on from here.")] = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Resume on a changed robot, into a new file.")
    ] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=1, max=10**12, help="Team steps to add; the last episode is played out."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=10**12, help="Episodes to add, instead of steps.")
    ] = None,
    learner: options.Learner = None,
    seed: options.OwnSeed = None,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    python: options.Python = False,
    as_json: Json = False,
) -> None:
    """Train on the fast model, save a checkpoint and evaluate it. Ctrl-C keeps what was learned."""
    from marl_ros.training.evaluation import final_figures
    from marl_ros.training.runs import destination, follow, open_scenario
    from marl_ros.training.trainer import Trainer

    if steps and episodes:
        raise typer.BadParameter("give --steps or --episodes, not both")
    task, start = open_scenario(scenario, options.all_changes(context), resume, adapt)
    if adapt and not start:
        raise typer.BadParameter("--adapt needs a checkpoint to --resume")
    same_team = start is not None and not adapt and list(start.agents) == list(task.agents)
    out = destination(out or (Path(start.source) if start and same_team else None), task.name)
    trainer = Trainer(task, seed, start)
    if not episodes:
        trainer.plan(steps)
    started = time.process_time()
    finished = follow(trainer, out, episodes)
    seconds = time.process_time() - started
    trained, last = trainer.checkpoint(), trainer.header.history[-1]
    del trainer  # and its tables, which may be large
    progress = {key: last[key] for key in ("steps", "episodes", "reward", "td_error")}
    result = {"checkpoint": str(out), **progress, **final_figures(task, trained)}
    report(result | {"cpu_seconds": seconds, "finished": finished}, as_json)
    if not finished:
        raise typer.Exit(INTERRUPTED)


def evaluate(
    context: typer.Context,
    scenario: options.Scenario,
    policy: options.Policy = None,
    backend: options.Backend = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=10**7, help="How many to play. [default: 100, or the task's own]"),
    ] = None,
    commands: options.Commands = True,
    learner: options.Learner = None,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    python: options.Python = False,
    as_json: Json = False,
) -> None:
    """Measure a policy on episodes that training never sees."""
    from marl_ros.progress import progress_bar
    from marl_ros.training import evaluation
    from marl_ros.training.simulators import choose_backend

    task, played = options.task_and_policy(context)
    chosen, episodes = choose_backend(task, backend), episodes or task.evaluation_episodes
    with progress_bar(f"evaluating on {chosen}", episodes) as show:
        figures = evaluation.evaluate(
            task,
            played,
            episodes,
            seed=seed,
            backend=chosen,
            commands=commands,
            watch=None
            if chosen == "model"
            else lambda runner, simulator, episode: show(episode, ""),
        )
        show(episodes, "")
    report(figures | {"backend": chosen}, as_json)
