"""Small maps for the fleet's tests and benchmark, written as Moving AI's are."""

CORRIDOR_LENGTH = 10
DEAD_END = ["...@@@", "......", "...@@@"]
DOOR = ["...@...", ".......", "...@..."]


def save(folder, rows, name="floor"):
    """`rows` are text, the top one first, or free cells, the lowest row first."""
    if not isinstance(rows[0], str):
        rows = ["".join("." if free else "@" for free in row) for row in rows[::-1]]
    path = folder / f"{name}.map"
    path.write_text(
        f"type octile\nheight {len(rows)}\nwidth {len(rows[0])}\nmap\n" + "\n".join(rows)
    )
    return path


def poses(key, *points):
    """A `key=value` change that gives robot_0, robot_1, … these points."""
    return f"{key}={ {f'robot_{k}': list(point) for k, point in enumerate(points)} }"


def corridor_swap(folder, bay=1):
    """Two robots at the ends of one lane with one bay, each wanting the other end."""
    top = "".join(".@"[k != bay] for k in range(CORRIDOR_LENGTH))
    ends = (0.3, 0.3), (5.7, 0.3)
    path = save(folder, [top, "." * CORRIDOR_LENGTH], f"corridor_{bay}")
    return [f"map={path}", "robots=2", poses("starts", *ends), poses("goals", *ends[::-1])]


def dead_end_exit(folder):
    """One robot wants the far end of a dead end, where the other is."""
    starts, goals = [(0.3, 0.3), (3.3, 0.9)], [(3.3, 0.9), (0.3, 1.5)]
    path = save(folder, DEAD_END, "dead_end")
    return [f"map={path}", "robots=2", poses("starts", *starts), poses("goals", *goals)]
