import sys

import typer

from benchmarks.corpus import commands as corpus
from benchmarks.corpus.manifest import CorpusError

app = typer.Typer(help="Measure regraft. Results go to benchmarks/results.", no_args_is_help=True, add_completion=False)
app.add_typer(corpus.app, name="corpus")

if __name__ == "__main__":
    try:
        app(prog_name="python -m benchmarks")
    except CorpusError as error:
        sys.exit(f"error: {error}")
