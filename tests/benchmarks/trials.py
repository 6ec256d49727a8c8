"""Many short trials: Tune's own cost, and whether the cores stay busy."""

import analysis
from tests.benchmarks.commands import timed, workspace
from tests.benchmarks.timing import figure
from tests.files import write_speech, write_study

if __name__ == "__main__":
    with workspace() as folder:
        manifest = write_speech(folder)
        for count in (1, 200, 2000):
            study = write_study(folder, manifest, model={"hidden": 256, "batch": 64, "max_epochs": 8}, seeds=count)
            run = timed("run", study, "--out", folder / str(count))
            [fitting] = analysis.load(folder / str(count)).query("select avg(fit_seconds) as each from iterations").each
            figure(
                f"{count:,} trials that fit for {1000 * fitting:.0f} ms each",
                f"{run} in the driver, cores {run.busy:.0%} busy",
            )
