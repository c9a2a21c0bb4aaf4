"""Prints lpgame's requirements, each held at the least version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["dask"]:
    print(requirement.replace(">=", "=="))
