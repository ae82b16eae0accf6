import sys

import typer

from benchmarks import (
    big_repos,
    commands_speed,
    graph_accuracy,
    graph_speed,
    history,
    install,
    known_answers,
    locating,
    locating_cost,
    locating_set_up,
    loop_speed,
    model_speed,
    repair,
    summary,
    upgrades,
    verdicts,
)
from benchmarks.corpus import commands as corpus
from benchmarks.corpus.manifest import CorpusError
from benchmarks.patches import commands as patches
from regraft.errors import RegraftError

app = typer.Typer(help="Measure regraft. Results go to benchmarks/results.", no_args_is_help=True, add_completion=False)
app.add_typer(corpus.app, name="corpus")
app.add_typer(patches.app, name="patches")
for module in (
    big_repos,
    commands_speed,
    graph_accuracy,
    graph_speed,
    history,
    install,
    known_answers,
    locating,
    locating_cost,
    locating_set_up,
    loop_speed,
    model_speed,
    repair,
    summary,
    upgrades,
    verdicts,
):
    app.command(module.__name__.rpartition(".")[2])(module.main)

if __name__ == "__main__":
    try:
        app(prog_name="python -m benchmarks")
    except (CorpusError, RegraftError) as error:
        sys.exit(f"error: {error}")
