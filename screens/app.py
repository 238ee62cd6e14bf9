"""The console. It moves between screens, and keeps this process's runs going whichever is shown."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from memory.record import Record
from screens import palette
from screens.dialogs import Choose, Confirm, excused
from screens.home import Home
from screens.pictures.graphics import Graphics
from screens.run.desktops import Desktops
from screens.run.drafts import Drafts
from screens.workbench import MISHAPS, Order, Refusal, Workbench

if TYPE_CHECKING:  # the list of runs does not wait for the other screens to be imported
    from screens.document import Document
    from screens.run.screen import RunScreen
    from screens.run.session import Session

AFTER_THE_RECORDING = {
    "again": "start the demo again",
    "real": "run this target with a real model",
    "stay": "look around this run",
}


@dataclass(frozen=True)
class Opening:
    """The run that the console opens on."""

    record: Record
    drive: bool = False
    new: bool = False
    added: bool = False
    """The command gave it more to do, and takes that back if it cannot begin."""
    watch: bool = False


class Console(App[int]):
    TITLE = "rsitui"
    CSS_PATH = "console.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "quit"), Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self, workbench: Workbench, opening: Opening | None = None, graphics: Graphics | None = None
    ) -> None:
        super().__init__()
        self.ansi_theme_dark, self.ansi_theme_light = palette.DARK, palette.LIGHT
        self.workbench = workbench
        self.session: Session | None = None
        """The run that is on screen, or last was."""
        self.refusal: Refusal | None = None
        """Why the run named on the command line could not begin."""
        self._opening = opening
        self._graphics = graphics
        self._desktops = Desktops(self, workbench)
        self._drivers: dict[str, asyncio.Task[None]] = {}
        self._drafts: defaultdict[str, Drafts] = defaultdict(Drafts)
        self._asked_to_quit = False

    async def on_mount(self) -> None:
        await self.push_screen(Home(self.workbench, self._delete))
        if opening := self._opening:
            with excused(self):
                await self._open(opening.record, watch=opening.watch)
                if opening.drive:
                    self._drive(opening.record)

    async def stop_driving(self) -> None:
        """Wait until every machine has stopped."""
        drivers = list(self._drivers.values())
        for driver in drivers:
            driver.cancel()
        await asyncio.gather(*drivers, self._desktops.close(), return_exceptions=True)

    async def action_quit(self) -> None:
        """Asked a second time, as by Ctrl+C, it does not wait for an answer."""
        if self._asked_to_quit or not (drafted := await self._drafted()):
            self.exit()
            return

        def answered(yes: bool | None) -> None:
            self._asked_to_quit = False
            if yes:
                self.exit()

        self._asked_to_quit = True
        await self.push_screen(Confirm("Quit, and lose your changes to these?", "\n".join(drafted)), answered)

    async def _drafted(self) -> list[str]:
        drafted = []
        for run, drafts in list(self._drafts.items()):
            with suppress(*MISHAPS):  # nothing may keep the operator from quitting
                waiting = await (await self.workbench.find(run)).waiting()
                drafted += [f"Run {run}: {question.text}" for question in drafts.unsettled(waiting)]
        return drafted

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        from screens.run.screen import RunScreen

        if isinstance(screen, RunScreen):
            yield from screen.commands()
        yield SystemCommand("Theme", "choose a light or a dark theme", self.action_change_theme)
        yield SystemCommand("Quit (q)", "runs stay resumable", self.action_quit)

    async def on_home_open(self, event: Home.Open) -> None:
        from screens.run.screen import RunScreen

        with excused(self):
            await self._open(await self.workbench.find(event.run))
        if event.resume and isinstance(self.screen, RunScreen):
            self.screen.action_control("c")

    def on_run_screen_resume(self, event: "RunScreen.Resume") -> None:
        self._drive(event.record)

    def on_run_screen_desktop(self, event: "RunScreen.Desktop") -> None:
        self._desktops.open(event.record, event.episode)

    def on_document_enlarge(self, event: "Document.Enlarge") -> None:
        from screens.pictures.viewer import Viewer

        self.push_screen(Viewer(event.preview, self._graphics))

    async def on_run_screen_leave(self) -> None:
        await self._go_home()

    @work
    async def action_demo(self) -> None:
        with excused(self):
            record = await self.workbench.create_demo()
            await self._open(record)
            self._drive(record)

    @work
    async def action_new_run(self, order: Order | None = None, trouble: str = "") -> None:
        from screens.form import NewRun

        await self._go_home()
        with excused(self):
            if started := await self.push_screen_wait(NewRun(self.workbench, order, trouble)):
                await self._open(started[0])
                self._drive(*started)

    async def _go_home(self) -> None:
        while not isinstance(self.screen, Home):
            await self.pop_screen()

    async def _open(self, record: Record, *, watch: bool = False) -> None:
        from screens.run.playback import Playback
        from screens.run.screen import RunScreen
        from screens.run.session import Session
        from screens.run.view import View

        view = await View.of(
            record, await self.workbench.status(record), self.workbench.is_driven(record.id), []
        )
        playback = Playback(view, await record.calls.all()) if watch and view.status == "finished" else None
        driving, drafts = record.id in self._drivers, self._drafts[record.id]
        self.session = Session(
            self.workbench, record, view, drafts, read_only=watch, playback=playback, driving=driving
        )
        await self._go_home()
        await self.push_screen(RunScreen(self.session))

    async def _delete(self, run: str) -> None:
        if driver := self._drivers.get(run):
            driver.cancel()
            await asyncio.wait([driver])
        await self._desktops.close(run)
        await self.workbench.delete(run)

    def _drive(self, record: Record, order: Order | None = None) -> None:
        if record.id not in self._drivers:
            self._drivers[record.id] = asyncio.create_task(self._see_through(record, order))
            self._note(record, driving=True)

    async def _see_through(self, record: Record, order: Order | None) -> None:
        trouble = None
        try:
            await self.workbench.drive(record)
            if (run := await record.run()).replayed and run.fault:
                self._offer_a_way_on(run.target, run.fault)
        except Refusal as refusal:
            trouble = str(refusal)
            with excused(self):
                await self._refused(record, order, refusal)
        except MISHAPS as error:
            trouble = f"{error}. Once that is mended, the run can go on."
        except Exception as error:  # a flaw of our own must not take the other runs, or the screen, with it
            trouble = f"rsitui itself failed: {error!r}. `rsitui resume {record.id} --headless` shows where."
        finally:
            del self._drivers[record.id]
        self._note(record, driving=False, trouble=trouble)

    async def _refused(self, record: Record, order: Order | None, refusal: Refusal) -> None:
        """A new run that cannot begin is taken back, and whoever asked for it is told why."""
        opening = self._opening
        named = opening if opening and opening.record.id == record.id else None
        if named and named.added and len(self._drivers) == 1 and not await self._drafted():
            self.refusal = refusal
            self.exit()
        elif (order or (named and named.new)) and not await record.conversations.last():
            await self._go_home()
            self.session = None
            await self.workbench.delete(record.id)
            if order:
                self.action_new_run(order, str(refusal))
            else:
                self.refusal = refusal
                self.exit()

    def _note(self, record: Record, *, driving: bool, trouble: str | None = None) -> None:
        if (session := self.session) and session.record.id == record.id:
            session.driving, session.trouble = driving, trouble
            session.stale.set()

    @work
    async def _offer_a_way_on(self, target: str, why: str) -> None:
        choice = await self.push_screen_wait(
            Choose("The demo stops here", why, [*AFTER_THE_RECORDING.items()])
        )
        if choice == "again":
            self.action_demo()
        elif choice == "real":
            self.action_new_run(Order(target=target, models=self.workbench.models()))
