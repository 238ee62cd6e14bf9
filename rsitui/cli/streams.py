"""Standard output and error that outlive their terminal.

A write to a closed terminal fails. That would end a run as a fault, or kill Textual's writing thread, after
which the console would block for good with its machines still running.
"""

import io
import sys
from typing import Any


class _Terminal(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream.isatty():
            line = io.BufferedWriter(_Terminal(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(line, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)  # which is where Textual draws
        stream.reconfigure(errors="backslashreplace")
