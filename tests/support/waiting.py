"""Tests wait for a condition, since no length of time is right on every host."""

import asyncio
import inspect


async def eventually(condition, seconds=120):
    """The first true value of `condition`, which may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            if inspect.isawaitable(value := condition()):
                value = await value
            if value:
                return value
            await asyncio.sleep(0.02)
