"""`marl-ros sweep`."""

import os
import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from marl_ros.cli import options
from marl_ros.cli.output import Json, report_table
from marl_ros.errors import InputError


def sweep(
    context: typer.Context,
    scenario: Annotated[str, typer.Argument(help="A shipped scenario's name, or a YAML file.")],
    learners: Annotated[
        list[str] | None,
        typer.Option("--learner", "--learners", metavar="A,B", help="Learners to compare."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values of a key to compare; may be repeated."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each combination.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first seed.")] = 0,
    steps: Annotated[int | None, typer.Option(min=1, help="Team steps to train each run.")] = None,
    episodes: options.Episodes = 100,
    backend: options.Backend = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Also resumes from it.")] = Path(
        "sweep"
    ),
    workers: Annotated[int | None, typer.Option(min=1, help="[default: one a core]")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster, or on 'auto'.")
    ] = None,
    keep: Annotated[bool, typer.Option("--keep", help="Keep each run's checkpoint.")] = False,
    figure: Annotated[Literal["png", "svg", "pdf"], typer.Option(help="Its format.")] = "png",
    changes: options.Changes = None,
    urdf: options.Urdf = None,
    tip: options.Tip = None,
    robots: options.Robots = None,
    shape: options.Shape = None,
    map: options.Map = None,
    python: options.Python = False,
    as_json: Json = False,
) -> None:
    """Train and evaluate seeds × learners × parameters. Run it again to resume."""
    from marl_ros.files import claim
    from marl_ros.progress import progress_bar
    from marl_ros.training.sweep import engines, results
    from marl_ros.training.sweep.jobs import plan_jobs

    fixed = options.all_changes(context) + ([f"training_steps={steps}"] if steps else [])
    varied = ([f"learner={','.join(learners)}"] if learners else []) + (vary or [])
    jobs = plan_jobs(scenario, fixed, varied, range(seed, seed + seeds), episodes, backend, keep)
    if not claim(out / "runs.csv"):
        raise InputError(f"{out}: another sweep is writing there; give another --out")
    left = [job for job in jobs if not results.is_done(out, job)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are ended too
    cores = workers or len(os.sched_getaffinity(0))
    engine = engines.on_ray(left, ray) if ray and left else engines.on_cores(left, cores)
    with progress_bar("sweeping", len(jobs)) as show, closing(engine):
        for done, (job, finished) in enumerate(engine, start=len(jobs) - len(left) + 1):
            results.keep(out, job, finished)
            show(done, f"{done} of {len(jobs)} runs")
    totals = {"folder": str(out), "runs": len(jobs), "resumed": len(jobs) - len(left)}
    report_table(totals, results.write_up(out, jobs, figure), as_json)
