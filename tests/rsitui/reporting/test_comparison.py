import pytest

from rsitui.errors import BadInput
from rsitui.reporting.comparison import compare
from rsitui.reporting.comparison_table import table_rows
from tests.rsitui.reporting.stored_runs import FAULT, attempts, finished_run, judged


async def test_on_one_task_each_run_counts_once_however_many_attempts_it_had(store, database):
    results = {"a": [0.2] * 9, "b": [0.3], "c": [0.4, FAULT], "d": [0.8], "e": [0.9], "f": [1, 1]}
    for id, frozen in results.items():
        method = {"phases": ["eval"]} if id < "d" else {}
        await attempts(await finished_run(database, id, method=method), frozen, [0])
    found = await compare(store, [*results, "f"])
    none, both = found.groups
    assert (found.target, none.unit, none.label, both.label) == (
        "toy",
        "run",
        "no exploration",
        "baseline, then both",
    )
    assert (none.partials, none.partial, none.attempts, none.faults) == ([20, 30, 40], 30, 11, 1)
    assert (both.difference, both.conclusion, both.gain, both.empty.partial) == (60, "not shown", 90, 0)
    assert both.partial_error == pytest.approx(10 / 3**0.5)


async def test_over_many_tasks_each_task_counts_once_and_every_run_and_fault_is_counted(store, database):
    ids = [f"r{number:02}" for number in range(16)]
    for id in ids:
        await attempts(await finished_run(database, id, f"task-{id}"), [1], [0])
    await attempts(await finished_run(database, "again", "task-r00"), [0.5, 0.5, FAULT], [0])
    (before,) = (await compare(store, [*ids, "again"])).groups
    assert (before.unit, before.units["task-r00"], before.faults) == ("task", 75, 1)
    assert (before.partial, before.binary) == (1575 / 16, 1550 / 16)
    assert (before.empty.partial, before.gain_conclusion) == (0, "better")

    await finished_run(database, "crashed", "task-hard", status="fault", frozen=None)
    await finished_run(database, "untested", "task-other", method={"phases": ["deep"]})
    names = [*ids, "again", "crashed", "untested"]
    found = await compare(store, names)
    (after,) = found.groups
    assert (found.target, len(after.runs), len(after.tasks), after.partial) == (None, 18, 17, before.partial)
    assert after.partial_interval[0] < before.partial_interval[0]
    assert found.notes[1:] == [
        "Left out, as they have no score with memory: untested.",
        "No score, so counted as both 0 and 100 in the intervals: crashed.",
    ]
    _, frozen, empty = table_rows(found.groups)
    assert (frozen[1:6], frozen[6][:6], empty[4:6]) == (("frozen", 17, 18, 18, 1), "98.4 (", (17, 0))


async def test_a_run_scored_only_without_memory_is_left_out_only_if_no_group_counts_it(store, database):
    await attempts(await finished_run(database, "taught", label="a"), [1])
    await attempts(await finished_run(database, "control", label="a"), [], [0.25])
    await attempts(await finished_run(database, "alone", label="b"), [], [0.5])
    found = await compare(store, ["taught", "control", "alone"])
    assert [group.empty.units for group in found.groups] == [{"control": 25}]
    assert found.notes[2:] == ["Left out, as they have no score with memory: alone."]


async def test_groups_are_set_against_each_other_on_the_tasks_that_both_have(store, database):
    for id, task, score in (("a1", "easy", 1), ("a2", "hard", 0.1), ("b2", "hard", 0.3)):
        await attempts(await finished_run(database, id, task, label=id[0]), [score])
    found = await compare(store, ["a1", "a2", "b2"])
    assert [(group.partial, group.difference, group.empty) for group in found.groups] == [
        (55, None, None),
        (30, 20, None),
    ]
    assert "The groups differ in their tasks" in " ".join(found.notes)


async def test_other_models_held_out_tasks_and_trained_results_are_kept_apart(store, database):
    record = await finished_run(database, "a", method={"feedback": "score"})
    await judged(record, "PASS", "grader", phase="deep", version=0)
    await attempts(record, [1])
    await attempts(record, [0.5], model="cheap")
    await attempts(record, [0.25], held_out=1, title="sibling")
    found = await compare(store, ["a"])
    rows = [(group.model, group.partial, group.trained_on) for group in (*found.groups, *found.held_out)]
    assert rows == [(None, 100, True), ("cheap", 50, True), (None, 25, False)]


async def test_every_setting_that_differs_is_noted_and_so_is_shared_memory(store, database):
    other = {"actor": {"max_turns": 9, "temperature": 0.5, "model": "m"}, "eval": {"repair_rounds": 0}}
    await attempts(await finished_run(database, "a"), [1])
    await attempts(await finished_run(database, "b", method={"broad": {"max_parallel": 1}}, origin="a"), [1])
    await attempts(await finished_run(database, "c", method=other, packages=["bc"]), [1])
    assert (await compare(store, "abc")).notes[1:] == [
        "The target's files or packages differ: a, b against c.",
        "The models differ: a, b against c.",
        "The setting actor.temperature differs: unset in a, b against 0.5 in c.",
        "The setting actor.max_turns differs: 40 in a, b against 9 in c.",
        "The setting eval.repair_rounds differs: 2 in a, b against 0 in c.",
        "Not independent, as they share memory: a, b.",
    ]


async def test_runs_with_no_score_are_refused(store, database):
    await attempts(await finished_run(database, "a"), ["PASS"], ["FAIL"])
    with pytest.raises(BadInput, match="None of these runs has a score"):
        await compare(store, ["a"])
