"""The command line: a thin layer over the Python API. Commands import what they need when they run."""

import gc
import signal
import sys

import typer

from csbench.cli import models, plugins, results, running
from csbench.errors import InputError

app = typer.Typer(
    help="A benchmark harness for compressed sensing. Start with: csbench run quick",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(running.run)
app.command("list")(plugins.list_plugins)
app.command()(plugins.new_solver)
app.command()(plugins.check)
app.command()(results.report)
app.command()(results.compare)
app.command()(results.history)
app.command()(results.merge)
app.command()(models.fit)
app.command()(models.encode)
app.command()(models.decode)
app.command()(running.cache)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A shell starts background jobs with SIGINT ignored, and those must stop cleanly too.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        # typer imports pydantic to parse any option, which would double the time of a plain `list`.
        (plugins.list_plugins if sys.argv[1:] == ["list"] else app)()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # collecting the libraries' objects at exit takes longer than most commands' own work
