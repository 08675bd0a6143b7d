"""The shipped tasks, a folder each. `NAME/task.py` holds the task called NAME."""
