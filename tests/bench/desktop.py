"""Starting a machine with a graphical session."""

from rsitui.furnished import DESKTOP_MEMORY_MIB
from tests.bench.machines import opened, starting
from vm.recipe import Recipe


async def figures():
    yield await starting(await opened(Recipe("desktop"), memory_mib=DESKTOP_MEMORY_MIB), 3)
