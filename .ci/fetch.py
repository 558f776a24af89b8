"""Install a conda-forge package into a folder, with no conda on the machine.

python .ci/fetch.py PACKAGE FOLDER
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def fetch(package: str, folder: str) -> None:
    solved = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(solved, folder, show_progress=False)


asyncio.run(fetch(*sys.argv[1:]))
