"""Pictures of play, drawn on the caller's axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marl_ros.arrays import Floats
from marl_ros.figures import LONGEST_LEGEND, literal, panels
from marl_ros.games.evolution import Trajectory
from marl_ros.games.fictitious import FictitiousPlay
from marl_ros.games.matrix import MatrixGame

_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


def draw_simplex(axes: Axes, game: MatrixGame, paths: Sequence[Floats]) -> None:
    """Paths [time, share] of one population with three actions, over the direction of its flow."""
    ticks = 14
    grid = (
        np.array([(a, b, ticks - a - b) for a in range(1, ticks) for b in range(1, ticks - a)])
        / ticks
    )
    earned = grid @ game.scaled[0].T
    flow = grid * (earned - (grid * earned).sum(axis=1, keepdims=True))
    if np.abs(flow).max() > 1e-12:
        axes.quiver(*(grid @ _CORNERS).T, *(flow @ _CORNERS).T, color="0.75", pivot="middle")
    axes.fill(*_CORNERS.T, fill=False)
    for name, corner, rise in zip(game.rows, _CORNERS, (-14, -14, 6), strict=True):
        axes.annotate(literal(name), corner, (0, rise), textcoords="offset points", ha="center")
    for path in paths:
        axes.plot(*(path @ _CORNERS).T, linewidth=1.2, marker="o", markevery=[0])
    axes.set(aspect="equal", xlim=(-0.08, 1.08), ylim=(-0.08, 0.96))
    axes.set_axis_off()


def draw_shares(axes: Axes, times: Floats, shares: Floats, names: Sequence[str]) -> None:
    """A line for each action of `shares[time, action]`."""
    lines = axes.plot(times, shares)
    axes.set_ylim(-0.02, 1.02)
    if len(names) <= LONGEST_LEGEND:
        axes.legend(lines, [f" {literal(name)}" for name in names], loc="upper right")


def trajectory_figure(game: MatrixGame, trajectory: Trajectory) -> Figure:
    """Each population's shares over time, and the simplex where there is one."""
    times, row, column = trajectory
    has_simplex = column is None and len(game.rows) == 3
    figure, axes = panels(2 if has_simplex or column is not None else 1)
    draw_shares(axes[0], times, row, game.rows)
    axes[0].set(xlabel="time", ylabel="share" if column is None else "share of row players")
    if column is not None:
        draw_shares(axes[1], times, column, game.columns)
        axes[1].set(xlabel="time", ylabel="share of column players")
    elif has_simplex:
        draw_simplex(axes[1], game, [row])
    return figure


def beliefs_figure(play: FictitiousPlay) -> Figure:
    """What each player believes of the other, round by round."""
    figure, axes = panels(2)
    ends = np.unique(np.geomspace(1, len(play.actions), 500).round().astype(int))
    views = (("i", "j", 1, play.game.columns), ("j", "i", 0, play.game.rows))
    for panel, (observer, other, player, names) in zip(axes, views, strict=True):
        spells = np.split(play.actions[:, player], ends[:-1])
        counts = np.cumsum([np.bincount(spell, minlength=len(names)) for spell in spells], axis=0)
        weights = play.priors[player] + counts
        draw_shares(panel, ends, weights / weights.sum(axis=1, keepdims=True), names)
        panel.set(xlabel="rounds played", ylabel=f"{observer}'s belief about {other}")
        if len(play.actions) > 100:
            panel.set_xscale("log")
        else:
            panel.locator_params(axis="x", integer=True)
    return figure
