"""`marl-ros plot`, `render` and `graph`."""

from pathlib import Path
from typing import Annotated

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report
from marl_ros.files import check_outputs, replacing


def plot(
    runs: Annotated[
        list[str],
        typer.Argument(help="Checkpoints to compare, or scenarios for their default policy."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .pdf or .svg. [default: NAME.png]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw learning curves and the TD error."""
    from marl_ros.figures import save_figure
    from marl_ros.tasks.scenario import TASKS, VARIANTS, load_task
    from marl_ros.training.checkpoint import load
    from marl_ros.training.curves import learning_curves
    from marl_ros.training.runs import default_policy

    out = out or Path(f"{Path(runs[0]).stem}.png")
    scenarios = (r for r in runs if r in (*TASKS, *VARIANTS) or r.endswith((".yaml", ".yml")))
    tasks = {run: load_task(run) for run in scenarios}
    check_outputs([out], [*runs, *(file for task in tasks.values() for file in task.files())])
    checkpoints = [default_policy(tasks[run]) if run in tasks else load(Path(run)) for run in runs]
    save_figure(out, learning_curves(checkpoints))
    report({"figure": str(out)}, as_json)


def render(
    context: typer.Context,
    scenario: options.Scenario,
    policy: options.Policy = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: TASK.gif]")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=100, help="How many episodes to film.")] = 3,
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
    """Film a policy as a GIF, with no display. A long film is sped up to fit 1,000 frames."""
    from marl_ros.physics.gif import GifRecorder, check_gif_path
    from marl_ros.physics.simulator import Simulator
    from marl_ros.progress import progress_bar
    from marl_ros.training.evaluation import evaluate

    if out:
        check_gif_path(out)
    task, played = options.task_and_policy(context)
    out, recorder = out or Path(f"{task.name}.gif"), GifRecorder(task.period, 1000, whole=True)
    check_outputs([out], task.files())
    with progress_bar("filming", episodes) as show:

        def watch(runner: object, simulator: Simulator, episode: int) -> None:
            recorder.shoot(simulator, episode)
            show(episode, f"{len(recorder.frames)} frames")

        figures = evaluate(task, played, episodes, seed=seed, commands=commands, watch=watch)
        recorder.save(out)
        show(episodes, f"{len(recorder.frames)} frames")
    report(
        {"gif": str(out), "frames": len(recorder.frames), "speed_up": recorder.speed_up, **figures},
        as_json,
    )


def graph(
    context: typer.Context,
    scenario: options.Scenario,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also show how often commands are accepted.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it for Graphviz.")] = None,
    episodes: options.Episodes = 20,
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
    """Show the coordination graph: who commands whom, on which topics."""
    from marl_ros.errors import InputError
    from marl_ros.tables import aligned
    from marl_ros.training.edges import as_dot, edges_in_play

    if out and out.suffix not in (".dot", ".gv"):
        raise InputError(f"{out}: a graph's name ends in .dot or .gv")
    task, played = options.task_and_policy(context, train=False)
    edges = edges_in_play(task, played, episodes, seed)
    if out:
        with replacing(out) as stream:
            stream.write(as_dot(task, edges).encode())
    if as_json:
        report({"agents": list(task.agents), "edges": edges}, as_json)
    else:
        print(aligned(edges) if edges else f"no edges between {', '.join(task.agents)}")
