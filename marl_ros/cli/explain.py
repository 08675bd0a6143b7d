"""`marl-ros explain`."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report
from marl_ros.errors import InputError, suggest

MOST_IDLE_STEPS = 100_000  # in which no agent takes part: a lone robot of a fleet never does


def explain(
    context: typer.Context,
    scenario: Annotated[
        str, typer.Argument(help="A scenario, a checkpoint, or the folder of a `run --record`.")
    ],
    policy: options.Policy = None,
    steps: Annotated[int, typer.Option(min=1, max=10**5, help="How many steps to show.")] = 5,
    skip: Annotated[int, typer.Option(min=0, max=10**7, help="How many to pass over first.")] = 0,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent.")] = None,
    backend: Annotated[Literal["pybullet", "model"], typer.Option()] = "model",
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
    """Show, step by step, each agent's features, action values, commands and answers."""
    from marl_ros.training import checkpoint
    from marl_ros.training.explanation import Explainer, as_text, played_steps
    from marl_ros.training.policy import check_fit

    if Path(scenario, "metadata.yaml").is_file():
        from marl_ros.training.recordings import recorded_steps, recorded_task

        if options.all_changes(context):
            raise InputError(f"{scenario}: a recording's settings cannot be changed")
        task = recorded_task(Path(scenario))
        tables = checkpoint.load(Path(policy)) if policy else None
        if tables:
            check_fit(tables, task)
        source = recorded_steps(Path(scenario), task)
    else:
        task, played = options.task_and_policy(context)
        if played == "baseline":
            raise InputError("--policy baseline: no agent decides, so there is nothing to explain")
        tables = played if isinstance(played, checkpoint.Checkpoint) else None
        source = played_steps(task, played, seed, backend)
    if agent and agent not in task.agents:
        raise InputError(f"--agent: no '{agent}'; {suggest(agent, task.agents)}")
    explainer, shown = Explainer(task, tables), []
    busy = (step for step in islice(source, skip + steps + MOST_IDLE_STEPS) if step[2])
    for episode, step, present, mailboxes in islice(busy, skip, skip + steps):
        chosen = (k for k in present if agent in (None, task.agents[k]))
        accounts = [explainer.explain(k, mailboxes) for k in chosen]
        shown.append({"episode": episode, "step": step, "agents": accounts})
    if as_json:
        report({"task": task.name, "steps": shown}, as_json)
    else:
        print("\n\n".join(as_text(step) for step in shown) or "no agent took part in any step")
