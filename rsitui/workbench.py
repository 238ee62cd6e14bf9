"""What the console may ask of the application. The engine is imported on use, after the first frame."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory.limits import read_amount
from memory.record import Record
from memory.rows import Caller, Episode, Status
from memory.scores import evaluations
from roles.method import Method
from rsitui.errors import BadInput
from rsitui.home import Home
from rsitui.settings import ROLES
from screens.workbench import Order, Refusal, RunCard
from vm.machine import Machine, MachineFault, Progress

if TYPE_CHECKING:
    from roles.replay import Recording


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (BadInput, MachineFault) as error:
        raise Refusal(str(error)) from error


@dataclass
class LocalWorkbench:
    home: Home

    async def cards(self) -> list[RunCard]:
        cards = []
        async with self.home.database.transaction():  # so that no run is deleted half way through
            for run in await self.home.runs():
                record = Record(self.home.database, run.id)
                cards.append(
                    RunCard(run, await self.status(record), await evaluations(record), await record.usage())
                )
        return cards

    async def find(self, run: str) -> Record:
        with _refusing():
            return await self.home.find(run)

    async def status(self, record: Record) -> Status:
        return await self.home.status(record)

    def is_driven(self, run: str) -> bool:
        return self.home.is_driven(run)

    async def notices(self) -> list[str]:
        from rsitui import health

        settings = self.home.settings
        findings = [*health.system(), *health.storage(settings), await health.models(settings)]
        return [found.detail for found in findings if found.state != "ok" and found.name != "accelerator"]

    def targets(self) -> dict[str, str]:
        from rsitui.target import bundled_targets

        return {target.name: target.manifest.metadata.description for target in bundled_targets()}

    def models(self) -> dict[Caller, str]:
        settings = self.home.settings
        named: dict[Caller, str] = {"vision": settings.vision.model or ""}
        return named | {role: getattr(settings, role).model or settings.model or "" for role in ROLES}

    async def create(self, order: Order) -> Record:
        from rsitui.furnished import recipe_for
        from rsitui.launch import create_run
        from rsitui.machines import check_host
        from rsitui.target import find_target, typed_target

        if not order.models.get("actor"):
            raise Refusal("Name the actor's model, or try the demo, which needs none.")
        if (budget := read_amount(order.budget)) is None and order.budget:
            raise Refusal(f"A budget is a number of dollars above 0, such as 2.50; not {order.budget!r}.")
        settings = self.home.settings
        cast: dict[str, object] = {
            role: getattr(settings, role).model_copy(
                update={"model": order.models.get(role) or order.models["actor"]}
            )
            for role in ROLES
        }
        cast["vision"] = settings.vision.model_copy(update={"model": order.models.get("vision") or None})
        install, inputs = (
            order.install.replace(",", " ").split(),
            Path(order.inputs) if order.inputs else None,
        )
        with _refusing():
            target = (
                find_target(order.target, install, inputs)
                if order.target
                else typed_target(order.task, install, inputs)
            )
            check_host(settings, recipe_for(settings, target))
            method = settings.model_copy(update=cast).method(Method().phases)
            return await create_run(
                self.home, target, method, gate=order.gate, stepping=order.stepping, budget=budget
            )

    async def create_demo(self) -> Record:
        from rsitui.launch import create_demo

        return await create_demo(self.home)

    async def drive(self, record: Record) -> None:
        from rsitui.driver import Driver

        with _refusing():
            await Driver(self.home, record, stays=True).drive()

    async def delete(self, run: str) -> None:
        with _refusing():
            await self.home.delete(run)

    def recorded_choice(self, question: str) -> tuple[str, str] | None:
        held = self._recording.answers.get(question)
        return (held.choice, held.note) if held else None

    def has_checkpoint(self, run: str, episode: Episode) -> bool:
        return bool(self._saved(run, episode))

    async def shell(self, record: Record, episode: Episode) -> None:
        from rsitui import shell

        print(f"\nA scratch copy of {episode.key}. Nothing done here survives. Leave with exit or Ctrl+].")
        with _refusing():
            async with self._scratch(record, episode, print) as machine:
                await shell.attach(machine)

    async def desktop(self, record: Record, episode: Episode) -> None:
        from rsitui import viewer
        from rsitui.launch import stored_target
        from rsitui.own import is_own

        with _refusing():
            recipe = (await stored_target(record, episode.held_out)).recipe
            if not (recipe.screen or is_own(self.home.settings.keeping((await record.run()).guest), recipe)):
                raise Refusal('This machine has no screen. A target gets one with image = "desktop".')
            program = viewer.find_viewer()
            async with self._scratch(record, episode, lambda _: None) as machine:
                await viewer.view(machine, program)

    @asynccontextmanager
    async def _scratch(self, record: Record, episode: Episode, progress: Progress) -> AsyncIterator[Machine]:
        from rsitui.furnished import open_for_run
        from rsitui.launch import stored_target

        target = await stored_target(record, episode.held_out)
        machines = await open_for_run(self.home.settings, await record.run(), target, progress)
        if not (saved := self._saved(record.id, episode)):
            raise Refusal("The episode has ended, and its checkpoints are gone.")
        machine = await machines.scratch(saved[-1])
        try:
            yield machine
        finally:
            await machine.close()

    def _saved(self, run: str, episode: Episode) -> list[Path]:
        from roles.context import Checkpoints

        return Checkpoints(self.home.checkpoints(run)).of_episode(episode.key)

    @cached_property
    def _recording(self) -> "Recording":
        from rsitui.launch import demo_recording

        return demo_recording()
