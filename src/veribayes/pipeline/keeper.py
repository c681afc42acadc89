"""Look after results/ as a run starts and ends. Nothing is lost or looks current if stale."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from veribayes.config.project import Project
from veribayes.errors import InputError, listing
from veribayes.pipeline import failures, interrupts
from veribayes.pipeline.ownership import Ledger
from veribayes.pipeline.plan import Plan, shards
from veribayes.pipeline.scheduler import Job, Scheduler
from veribayes.storage import layout, store


class Keeper:
    def __init__(self, plan: Plan, scheduler: Scheduler) -> None:
        self._plan, self._project, self._scheduler = plan, plan.project, scheduler
        self._due: list[Job] = []

    @cached_property
    def declared(self) -> set[Path]:
        return self._scheduler.declared_outputs(self._plan)

    def prepare(self) -> None:
        """Set aside what this run outdates, or stop before anything is touched."""
        if interrupts.happened():  # a library may have swallowed it
            raise KeyboardInterrupt
        self._due = self._scheduler.due()
        try:
            first_time, ledger = not layout.LEDGER.exists(), Ledger()
            ledger.record(self._written_before_the_ledger() if first_time else ledger.claimed())
            self._protect_users_files(ledger)
            ledger.set_aside([path for path in self._outdated(ledger) if ledger.owns(path)])
            ledger.discard(log for job in self._due for log in job.logs)
            ledger.claim(self._to_write)
        except (InputError, OSError) as error:
            sys.exit(f"Error: {error}")
        self._scheduler.retry_unless(failures.has_bad_input)
        self._scheduler.hold_back(self._plan.waits_for)

    def after_success(self) -> None:
        ledger = Ledger()
        ledger.record(self._to_write)
        if layout.VERDICTS.exists():  # the last file of a whole run
            ledger.discard(path for path in ledger.outdated() if not self._datasets_at(path))

    def after_failure(self) -> None:
        ledger = Ledger()
        ledger.record(self._to_write)
        if places := sorted({Path(*path.parts[:2]) for path in ledger.outdated()}):
            kept = listing(map(Path.resolve, places))
            print(f"\nThe earlier results are kept in {kept}.", flush=True)
        failures.print_causes(self._due, self._scheduler.failed())

    @property
    def _to_write(self) -> list[Path]:
        return [path for job in self._due for path in (*job.outputs, *job.logs)]

    def _outdated(self, ledger: Ledger) -> set[Path]:
        """What is due, what shows it, and what an entry of the config no longer asks for."""
        project, outdated = self._project, {path for job in self._due for path in job.outputs}
        for name in layout.sections(project):
            results, figures = layout.results_of(project, name), layout.drawn_files(project, name)
            if not outdated.isdisjoint(results):
                outdated.update(figures)
            if not outdated.isdisjoint([*layout.reported(project, name), *figures]):
                outdated.add(layout.REPORT)
        if layout.REPORT in outdated:
            outdated.update([layout.VERDICTS, *layout.report_files(project)])
        entries = {None, *layout.sections(project)}
        return outdated | {
            path
            for path in ledger.files.keys() - self.declared
            if layout.owner_of(path) in entries
            and not (layout.is_outdated(path) or path.is_relative_to(layout.LOGS))
            and not self._datasets_at(path)
        }

    def _protect_users_files(self, ledger: Ledger) -> None:
        for path in self.declared:
            for name in self._datasets_at(path):
                raise InputError(f"datasets.{name}.path: the run would overwrite {path}. Move it.")
        # Draws may come from any sampler, since the check judges them as they are.
        to_read = {path for job in self._due for path in job.inputs if path.suffix != ".nc"}
        in_use = sorted({*self._to_write, *to_read & self.declared})
        foreign = [path for path in in_use if os.path.lexists(path) and not ledger.owns(path)]
        if changed := [path for path in foreign if path in ledger.files]:
            raise InputError(
                f"What veribayes wrote has been edited or damaged: {listing(changed)}. Move what "
                "you want to keep, delete the rest, and run again to make it anew."
            )
        if foreign:
            raise InputError(
                f"The run would overwrite {listing(foreign)}, which veribayes did not write. "
                "Move what is yours, or choose another folder for the project."
            )

    def _datasets_at(self, path: Path) -> list[str]:
        place = path.parent.resolve() / path.name
        return [name for name, source in self._sources.items() if place.is_relative_to(source)]

    @cached_property
    def _sources(self) -> dict[str, Path]:
        paths = {name: dataset.path for name, dataset in self._project.datasets.items()}
        return {name: Path(path).expanduser().resolve() for name, path in paths.items() if path}

    def _written_before_the_ledger(self) -> Iterable[Path]:
        """Version 0.1 kept none. If its last run failed, only Snakemake remembers its files."""
        existing = filter(Path.exists, self.declared)
        written = {path for path in existing if " veribayes." in self._scheduler.last_command(path)}
        written.update(_implied_by_provenance())
        logs = list(layout.LOGS.rglob("*.log"))
        if written or any(map(failures.is_a_job_log, logs)):
            written.update(logs)
            written.add(layout.outdated_place(layout.REPORT, layout.outdated_folder(1)))
        return written


def _implied_by_provenance() -> Iterator[Path]:
    try:
        project = Project.parse(store.read_json(layout.PROVENANCE)["config"])
    except (OSError, InputError, KeyError):  # there is none, or it is another program's
        return
    yield from (layout.VERDICTS, *layout.report_files(project))
    for name in project.datasets:
        yield from (layout.table_of(name), layout.DATA / f"{name}.json")
    for name in layout.sections(project):
        yield from (*layout.results_of(project, name), *layout.figure_files(project, name))
    for name, study in project.studies.items():
        if study.calibrate:
            yield layout.STUDIES / name / "ranks.csv"
            folder = layout.STUDIES / name / "shards"
            yield from (folder / f"{shard}.csv" for shard in shards(study.calibrate))
