"""Textual's terminal driver, made to outlive its terminal.

A write to a closed terminal would kill Textual's writing thread. Once that thread's queue was full, the
whole process would block for good, with its machines still running.
"""

import io
from typing import Any

from textual.drivers.linux_driver import LinuxDriver


class _Line(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


class TerminalDriver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        assert self._file
        line = io.BufferedWriter(_Line(self._file.fileno(), "w", closefd=False))
        self._file = io.TextIOWrapper(line, self._file.encoding, self._file.errors)
