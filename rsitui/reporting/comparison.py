"""Runs side by side. Over several tasks the unit is the task, and on one task it is the run.

An attempt is never the unit, since attempts with one memory say nothing of how another run would have gone.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from memory.record.rows import Arm
from memory.results.averages import Average, Unit, Units, gap
from memory.results.intervals import FEWEST, Conclusion, Interval, conclusion
from memory.results.scope import Scope
from rsitui.errors import BadInput
from rsitui.reporting.comparison_notes import notes
from rsitui.reporting.summary import Summary
from rsitui.runs.store import RunStore

EXPLORATION = {
    (): "no exploration",
    ("broad",): "broad only",
    ("deep",): "deep only",
    ("broad", "deep"): "both",
}


class Group(Average):
    """The runs that have one label and one actor's model. Its own figures are those of the frozen arm."""

    label: str
    model: str | None
    trained_on: bool
    unit: Literal["run", "task"]
    runs: list[str]
    tasks: list[str]
    empty: Average | None
    gain: float | None
    """The frozen arm's Partial less the empty arm's."""
    gain_interval: Interval | None
    gain_conclusion: Conclusion
    difference: float | None
    """The frozen arm's Partial less that of the first group."""
    difference_interval: Interval | None
    conclusion: Conclusion | None


class Comparison(BaseModel):
    target: str | None
    """It is None if the runs have several targets."""
    groups: list[Group]
    held_out: list[Group]
    notes: list[str]


class Entry(NamedTuple):
    """What one arm of one run scored in one scope."""

    run: str
    label: str
    scope: Scope
    arm: Arm
    result: Unit


async def compare(store: RunStore, names: Sequence[str]) -> Comparison:
    records = {record.id: record for record in [await store.find(name) for name in names]}
    summaries = [await Summary.of(store, record) for record in records.values()]
    entries = [entry for summary in summaries for entry in _entries(summary)]
    groups = _groups([entry for entry in entries if not entry.scope.held_out])
    held_out = _groups([entry for entry in entries if entry.scope.held_out])
    if not (groups or held_out):
        raise BadInput("None of these runs has a score for its frozen memory. `rsitui eval RUN` gets one.")
    targets = {summary.run.target for summary in summaries}
    shown = [entry for entry in entries if _is_in(entry, held_out if entry.scope.held_out else groups)]
    counted = {entry.run for entry in shown}
    frozen = [entry for entry in shown if entry.arm == "frozen"]
    unscored = {one.run for one in frozen} - {one.run for one in frozen if one.result.partial is not None}
    return Comparison(
        target=targets.pop() if len(targets) == 1 else None,
        groups=groups,
        held_out=held_out,
        notes=[*_cautions(groups, held_out), *await notes(store, summaries, counted, unscored)],
    )


def _is_in(entry: Entry, groups: Sequence[Group]) -> bool:
    return any((group.label, group.model) == (entry.label, entry.scope.model) for group in groups)


def _entries(summary: Summary) -> Iterator[Entry]:
    """Yield a run's arms. A run that stopped early has unknown scores, since leaving it out would flatter."""
    run = summary.run
    label = run.label or _exploration(summary)
    arms = [arm for arm in summary.measures.evaluations if arm.version in (None, run.frozen)]
    for arm in (arm for arm in arms if arm.graded or not arm.verdicts):
        yield Entry(run.id, label, arm.scope, arm.arm, Unit.of(arm))
    if not arms and "eval" in run.method["phases"] and summary.status != "finished":
        scope = Scope(target=run.target, held_out=False)
        yield from (
            Entry(run.id, label, scope, "frozen", Unit()),
            Entry(run.id, label, scope, "empty", Unit()),
        )


def _exploration(summary: Summary) -> str:
    phases = summary.run.method["phases"]
    practice = tuple(phase for phase in phases if phase in ("broad", "deep"))
    stages = ["starting memory"] if summary.had_memory else []
    if "baseline" in phases:
        stages.append("baseline")
    if stages and not practice:
        return f"{' and '.join(stages)} only"
    return ", then ".join([*stages, EXPLORATION[practice]])


def _groups(entries: Sequence[Entry]) -> list[Group]:
    by_task = len({entry.scope.target for entry in entries}) > 1
    members: dict[tuple[str, str | None], list[Entry]] = {}
    for entry in entries:
        members.setdefault((entry.label, entry.scope.model), []).append(entry)

    groups: list[Group] = []
    first: Units = {}
    for (label, model), own in members.items():
        frozen, empty = _units(own, "frozen", by_task), _units(own, "empty", by_task)
        if all(unit.partial is None for unit in frozen.values()):
            continue
        gain, gain_interval = gap(frozen, empty, by_task=by_task)
        difference, difference_interval = gap(frozen, first, by_task=by_task)
        groups.append(
            Group(
                **dict(Average.over(frozen)),
                label=label,
                model=model,
                trained_on=any(entry.scope.trained_on for entry in own),
                unit="task" if by_task else "run",
                runs=list(dict.fromkeys(entry.run for entry in own if entry.arm == "frozen")),
                tasks=sorted({entry.scope.target for entry in own}),
                empty=Average.over(empty) if empty else None,
                gain=gain,
                gain_interval=gain_interval,
                gain_conclusion=conclusion(gain_interval),
                difference=difference,
                difference_interval=difference_interval,
                conclusion=conclusion(difference_interval) if first else None,
            )
        )
        first = first or frozen
    return groups


def _units(entries: Sequence[Entry], arm: Arm, by_task: bool) -> Units:
    results: dict[str, list[Unit]] = {}
    for entry in (entry for entry in entries if entry.arm == arm):
        results.setdefault(entry.scope.target if by_task else entry.run, []).append(entry.result)
    return {name: Unit.mean(units) for name, units in results.items()}


def _cautions(*tables: Sequence[Group]) -> Iterator[str]:
    yield "Intervals are 95%. They hold however many runs you add, and whatever the faults would have scored."
    for unit in sorted({group.unit for groups in tables for group in groups if not group.partial_interval}):
        yield f"Nothing can be concluded about a group with fewer than {FEWEST} scored {unit}s."
    if any(group.tasks != groups[0].tasks for groups in tables for group in groups):
        yield "The groups differ in their tasks. A difference is over the tasks that both groups have."
