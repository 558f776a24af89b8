"""Install a conda-forge package into a folder, with no conda on the machine.

python .ci/fetch.py PACKAGE FOLDER
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def fetch(package: str, folder: str) -> None:
    solved = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(solved, folder, show_progress=False)


asyncio.run(fetch(*sys.argv[1:]))
os._exit(0)  # Rattler's threads may crash a usual exit: PyO3/pyo3-async-runtimes, issue 40.
