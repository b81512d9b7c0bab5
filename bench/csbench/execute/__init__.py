"""From cells to outcomes: tasks, the processes that run them, and the cache."""
