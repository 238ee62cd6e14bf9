"""What a reader of a comparison must know: how its runs differ, and which of them are weaker evidence."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

from memory.files.tree import tree_hash
from memory.named.lineage import lineage
from memory.record.record import Record
from memory.record.rows import Caller
from roles.config import MethodConfig
from rsitui.reporting.summary import Summary
from rsitui.runs.store import RunStore


async def notes(
    store: RunStore, summaries: Sequence[Summary], counted: Collection[str], unscored: Collection[str]
) -> list[str]:
    """Return the notes.

    `counted` has the ids of the runs in the tables, and `unscored` those whose frozen arm has no score.
    """
    runs = {one.run.id: one for one in summaries if one.run.id in counted}
    remarks = {
        "Left out, as they have no score with memory": [
            one.run.id for one in summaries if one.run.id not in counted
        ],
        "No score, so counted as both 0 and 100 in the intervals": [id for id in runs if id in unscored],
        "Not independent, as they share memory": await _related(store, runs),
        "Trained on, as the task's own grader taught their memory": [
            id for id, one in runs.items() if any(arm.trained_on for arm in one.measures.evaluations)
        ],
        "There may have been nothing to learn, as the baseline passed": [
            id for id, one in runs.items() if one.measures.nothing_to_learn
        ],
        "Unofficial, as they ran on rsitui's own image and not on the benchmark's": [
            id for id, one in runs.items() if any(arm.unofficial for arm in one.measures.evaluations)
        ],
        "Replayed, and so no evidence": [id for id, one in runs.items() if one.run.replayed],
        "Assisted by the operator": [id for id, one in runs.items() if one.assisted],
        "Their memory holds what the operator said": [
            id for id, one in runs.items() if one.memory.statements
        ],
    }
    return [
        *await _unlike_targets(store, runs),
        *_unlike_settings(runs),
        *(f"{remark}: {', '.join(ids)}." for remark, ids in remarks.items() if ids),
    ]


async def _unlike_targets(store: RunStore, runs: Mapping[str, Summary]) -> list[str]:
    """Return a note for each target whose runs differ in its files' contents or in its packages."""
    targets: dict[str, dict[str, object]] = {}
    for id, one in runs.items():
        files = tree_hash(await Record(store.database, id).trees.load(one.run.target_tree))
        targets.setdefault(one.run.target, {})[id] = (files, *sorted(one.run.packages))
    return [note for own in targets.values() for note in _split("The target's files or packages differ", own)]


def _unlike_settings(runs: Mapping[str, Summary]) -> Iterator[str]:
    """Yield what differs between the runs, other than their phases, and so might explain a difference."""
    methods = {id: MethodConfig(**one.run.method) for id, one in runs.items()}
    models = {
        id: tuple(one.role_config(role).model for role in get_args(Caller)) for id, one in methods.items()
    }
    yield from _split("The models differ", models)
    yield from _split("The network was on for only some", {id: one.run.network for id, one in runs.items()})
    settings = {id: _settings(method) | {"gate": runs[id].run.gate} for id, method in methods.items()}
    for name in next(iter(settings.values())):
        values = {id: own[name] for id, own in settings.items()}
        if len(alike := _alike(values)) > 1:
            sides = (f"{'unset' if value is None else value} in {ids}" for value, ids in alike.items())
            yield f"The setting {name} differs: {' against '.join(sides)}."


def _settings(method: MethodConfig) -> dict[str, object]:
    settings: dict[str, object] = {}
    for name, value in method.model_dump(exclude={"phases": True, "broad": {"max_parallel"}}).items():
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": setting for key, setting in value.items() if key != "model"}
        else:
            settings[name] = value
    return settings


def _split(what: str, values: Mapping[str, object]) -> list[str]:
    alike = _alike(values)
    return [f"{what}: {' against '.join(alike.values())}."] if len(alike) > 1 else []


def _alike(values: Mapping[str, object]) -> dict[object, str]:
    """Map each value to the runs that have it."""
    return {value: ", ".join(id for id in values if values[id] == value) for value in values.values()}


async def _related(store: RunStore, runs: Mapping[str, Summary]) -> list[str]:
    """Return the runs that share an ancestor. Memory that came by way of a folder is known by its hash."""
    starts = {one.start.hash for one in runs.values() if one.had_memory}
    sources = {}
    for id, one in runs.items():
        ancestors = {version.run for version in await lineage(Record(store.database, id), 0)}
        sources[id] = {id, one.run.origin or id, *ancestors} | (starts & {one.start.hash, one.memory.hash})
    sharers = Counter(source for own in sources.values() for source in own)
    return [id for id, own in sources.items() if any(sharers[source] > 1 for source in own)]
