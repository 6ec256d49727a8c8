"""One launch, from a validated study to its results."""

from pathlib import Path

from analysis import Results
from analysis.folder import STUDY_FILE, Folder
from study import allocation
from study.errors import InputError, TrialsFailedError
from study.inputs import Inputs, prepare
from study.launch.connection import callers_ray, cluster_address, connect
from study.launch.signals import terminate_as_interrupt
from study.needs import Needs
from study.plan import Planned, Planner
from study.problems import corpus_problems
from study.progress import say
from study.rehearsal import try_rankings
from study.spec import Study, parse_study
from study.store import Store, check_claim
from study.store.description import identity
from study.store.lease import Lease


def stored_study(folder: Folder) -> Study:
    origin = Path(folder.header["study_folder"])
    try:
        return parse_study(folder.read(STUDY_FILE), origin, f"{folder.shown}/{STUDY_FILE}")
    except FileNotFoundError:
        raise InputError(
            f"{folder.shown} has lost its {STUDY_FILE}; use `emosift run STUDY --out {folder.shown}`"
        ) from None


def run_study(study: Study, folder: Folder, address: str | None, verbose: bool) -> Results:
    with terminate_as_interrupt():
        address = cluster_address(address)
        check_claim(folder)
        inputs = prepare(study)
        check_claim(folder, identity(inputs))
        planner = Planner(inputs)
        planner.plan()
        try_rankings(inputs)
        for problem in corpus_problems(inputs, limit=3):
            say(problem)
        with Lease(folder) as lease:
            store = Store(folder, lease, inputs)
            plan = planner.plan(store.validation_uar)
            store.clear_failures()
            store.set_plan(plan)
            left = [planned for planned in plan.trials if planned.trial.id not in store.done] + plan.unplanned
            total = len(plan.trials) + len(plan.unplanned)
            say(f"{total - len(left):,} of {total:,} trials are stored in {folder.shown}; {len(left):,} to run")
            store.add_prosody()
            if left:
                _launch(inputs, planner, store, left, address, verbose)
            store.add_snapshots()
    results = Results(folder)
    if not (status := results.status()).complete:
        raise TrialsFailedError(
            f"{len(status.failed):,} of {status.total:,} trials failed. `emosift status` says why, "
            "and resuming tries them again",
            results,
        )
    return results


def _launch(
    inputs: Inputs, planner: Planner, store: Store, left: list[Planned], address: str | None, verbose: bool
) -> None:
    needs, cpu = Needs.of(inputs, left), inputs.study.resources.cpu
    needs.refuse_what_cannot_fit(store.folder, trials_here=int(not address and not callers_ray()))
    cpus = min(allocation.cpus(), max(1, int(needs.trials_at_once() * cpu)))
    shared = inputs.feature_bytes + inputs.outline[0].owner.nbytes
    # Ray installs a handler of its own, so ours goes in again.
    with connect(address, verbose, shared, num_cpus=cpus) as connection, terminate_as_interrupt():
        from study.launch.rounds import run_rounds

        run_rounds(inputs, planner, store, connection, verbose)
