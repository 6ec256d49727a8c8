"""The `emosift` command. Each subcommand imports what it needs, so that `--help` and `status` answer at once."""

import io
import shlex
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import study

if TYPE_CHECKING:
    from analysis import Results

app = typer.Typer(
    help="Which speech emotion data is worth training on, how much is enough, and which labels are wrong.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="A study file.")]
Location = Annotated[str, Argument(metavar="DIR", help="A results folder, or a URI such as s3://bucket/results.")]
Address = Annotated[str | None, Option(help="A Ray cluster's HOST:PORT, or auto. Default: RAY_ADDRESS, else embedded.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Ray's own log.")]
Margin = Annotated[float, Option(help="The loss of UAR that still counts as a match; 0.01 is one point.")]
Alpha = Annotated[float, Option(help="The significance level.")]
Target = Annotated[Path, Option("--to", metavar="FILE", help="A new .csv, .tsv, .jsonl, .parquet or .xlsx file.")]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@app.command()
def demo(
    out: Annotated[str, Option(metavar="DIR", help="Where the results go.")] = "demo", verbose: Verbose = False
) -> None:
    """Synthesise a small corpus, run both methods on it and write the report."""
    from study.demo import demo_study

    results = _launch(lambda: study.run(demo_study(), out, address="local", verbose=verbose), out, None)
    print(f"\nThe corpus is synthetic, so this says nothing about real speech. The report is {results.report()}")


@app.command()
def init(
    corpus: Annotated[Path, Argument(metavar="CORPUS", help="A known corpus's folder, a Kaldi folder or a manifest.")],
    preset: Annotated[str, Option(metavar="NAME", help="default, le2015 or erdem2010.")] = "default",
    to: Annotated[Path, Option(metavar="FILE", help="The study file to make.")] = Path("study.yaml"),
) -> None:
    """Write a commented study file that suits a corpus."""
    from study.presets import write_study

    write_study(corpus, preset, to)
    print(f"Wrote {to}. Next: emosift run {shlex.quote(str(to))} --out results")


@app.command()
def check(study_file: StudyFile) -> None:
    """Read the corpus, fill the feature cache and say what a run would need. Trains nothing."""
    from study.check import check_study

    print(check_study(study_file))


@app.command()
def run(
    study_file: StudyFile,
    out: Annotated[str, Option(metavar="DIR", help="A results folder, or a URI such as s3://bucket/results.")],
    address: Address = None,
    verbose: Verbose = False,
) -> None:
    """Run the trials that DIR does not hold yet, and print the findings."""
    _launch(lambda: study.run(study_file, out, address=address, verbose=verbose), out, address)


@app.command()
def resume(location: Location, address: Address = None, verbose: Verbose = False) -> None:
    """As run, with the study file that DIR holds."""
    _launch(lambda: study.resume(location, address=address, verbose=verbose), location, address)


@app.command()
def status(location: Location) -> None:
    """Say which trials are done, running and failed, and why."""
    import analysis

    _print_status(analysis.load(location))


@app.command()
def query(
    location: Location,
    sql: Annotated[
        str | None, Argument(metavar="[SQL]", help="One SELECT. Without it, tables and columns are listed.")
    ] = None,
    output: Annotated[Format, Option("--format")] = Format.TABLE,
    margin: Margin = 0.01,
    alpha: Alpha = 0.05,
) -> None:
    """Query the results in SQL, read-only."""
    import analysis
    from analysis.sheets import as_csv, as_json
    from study.terminal import aligned

    snapshot = analysis.load(location, margin=margin, alpha=alpha).snapshot()
    header, rows = (["table", "columns"], snapshot.catalogue()) if sql is None else snapshot.answer(sql)
    if output is Format.JSON:
        print("[" + ",\n ".join(as_json(header, row) for row in rows) + "]")
    else:
        print(as_csv(header, rows) if output is Format.CSV else aligned(header, rows) + "\n", end="")


@app.command()
def report(
    location: Location,
    to: Annotated[str | None, Option(metavar="FOLDER", help="Write there instead of into DIR.")] = None,
    margin: Margin = 0.01,
    alpha: Alpha = 0.05,
) -> None:
    """Write DIR/report.html, with its figures and tables as files beside it."""
    import analysis

    print(analysis.load(location, margin=margin, alpha=alpha).report(to))


@app.command()
def export(
    location: Location,
    strategy: Annotated[str, Option(metavar="NAME", help="Such as ucb-uniform or ransac.")],
    to: Target,
    seed: int = 0,
    fold: Annotated[int | None, Option(help="Needed only where there are several.")] = None,
    model: Annotated[str | None, Option(help="Needed only where there are several.")] = None,
    variant: Annotated[str | None, Option(help="Needed only where there are several.")] = None,
    share: Annotated[
        float | None, Option(help="Take this share of the data, not the point chosen on validation.")
    ] = None,
    held_out: Annotated[
        bool, Option("--held-out", help="Add the validation and test rows, and a split column.")
    ] = False,
    margin: Margin = 0.01,
    alpha: Alpha = 0.05,
) -> None:
    """Write a selected or cleaned training set as a manifest."""
    import analysis

    results = analysis.load(location, margin=margin, alpha=alpha)
    print(
        results.export(strategy, to, seed=seed, fold=fold, model=model, variant=variant, share=share, held_out=held_out)
    )


@app.command()
def audit(
    corpus: Annotated[
        Path, Argument(metavar="CORPUS_OR_STUDY", help="A corpus, or a study file for its corpus and features.")
    ],
    to: Target,
    embedding: Annotated[
        str | None, Option(metavar="NAME", help="Judge by this model's embeddings, such as openai/whisper-base.")
    ] = None,
    probabilities: Annotated[
        Path | None, Option(metavar="FILE", help="Your own out-of-fold class probabilities, by id.")
    ] = None,
) -> None:
    """Judge every utterance of a corpus: keep, relabel or drop, and why."""
    from study.audit import audit_corpus
    from study.terminal import paragraph

    print(paragraph(audit_corpus(corpus, to, embedding, probabilities)))


def _launch(work: Callable[[], "Results"], out: str, address: str | None) -> "Results":
    from analysis.folder import HEADER, Folder

    try:
        results = work()
    except study.TrialsFailedError as failure:
        results = failure.results
    except KeyboardInterrupt:
        folder = Folder(out)
        again = ["resume", folder.shown, *(["--address", address] if address else [])]
        command = shlex.join(["emosift", *(again if HEADER in folder.names() else sys.argv[1:])])
        print(f"\nStopped, with every finished iteration stored. To go on: {command}", file=sys.stderr)
        raise typer.Exit(130) from None
    _print_findings(results)
    if not results.status().complete:
        print()
        _print_status(results)
        raise typer.Exit(1)
    return results


def _print_findings(results: "Results") -> None:
    from analysis.findings import findings
    from analysis.summary import summary_tables
    from study.terminal import paragraph, table_text

    snapshot = results.snapshot()
    sentences = "\n".join(paragraph(sentence, "- ") for sentence in findings(snapshot))
    print("\n\n".join([*map(table_text, summary_tables(snapshot)), f"Findings\n{sentences}"]))


def _print_status(results: "Results") -> None:
    from study.terminal import status_text

    now = results.status()
    print(status_text(now, shlex.quote(results.folder.shown)))
    if now.failed:
        raise typer.Exit(1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's own encoding may lack the letters of a label
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="emosift")
    except ValueError as error:
        from analysis import ResultsError
        from study.terminal import visible

        if not isinstance(error, study.InputError | ResultsError):
            raise
        print("emosift: " + "\n".join(map(visible, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
