# SPDX-License-Identifier: GPL-2.0-only
"""Runs the code blocks of docs/python.md."""

import asyncio
import inspect
import re
from pathlib import Path

import ksem


def test_examples_run(name, capsys):
    gpu, used = ksem.Semaphore(f"{name}gpu", slots=["0", "1"]), []

    async def fetch(url):
        used.append(url)
        await asyncio.sleep(0)

    scope = {"train": lambda device: used.append(device), "fetch": fetch, "urls": ["u", "v"]}
    for block in re.findall(r"```python\n(.*?)```", Path("python.md").read_text(), re.DOTALL):
        if "hand_over" not in block:  # test_daemon.py runs those
            exec(re.sub(r'"(gpu|api|cards)"', rf'"{name}\1"', block), scope)
    assert used == ["0", "u", "v"] and gpu.who() == []
    assert capsys.readouterr().out == "grant ('0',)\n"


def test_all_that_is_public_has_a_docstring():
    for public in map(ksem.__dict__.get, set(ksem.__all__) - {"UNLIMITED"}):
        members = [member for key, member in inspect.getmembers(public, callable) if key[0] != "_"]
        assert all(thing.__doc__ for thing in [public, *members])
