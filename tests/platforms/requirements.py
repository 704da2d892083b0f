"""Print what `pip install minidb` asks for on another system.

python -m tests.platforms.requirements darwin arm64 22 3.13
"""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def requirements(system, machine, darwin_kernel, python):
    environment = {
        "sys_platform": system,
        "platform_machine": machine,
        "platform_version": f"Darwin Kernel Version {darwin_kernel}.0" if system == "darwin" else "",
        "python_version": python,
    }
    wanted = map(Requirement, PROJECT["dependencies"])
    return [f"{each.name}{each.specifier}" for each in wanted if not each.marker or each.marker.evaluate(environment)]


if __name__ == "__main__":
    print(*requirements(*sys.argv[1:]), sep="\n")
