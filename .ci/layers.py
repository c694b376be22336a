"""Checks the layers that python/pyproject.toml gives the package, with import-linter's engine."""

import pathlib
import sys

import grimp
import tomli

PYTHON = pathlib.Path(__file__).resolve().parents[1] / "python"
sys.path.insert(0, str(PYTHON / "src"))

settings = tomli.loads((PYTHON / "pyproject.toml").read_text())["tool"]["importlinter"]
package = settings["root_package"]
(contract,) = settings["contracts"]
layers = [set(layer.split(" | ")) for layer in contract["layers"]]
graph = grimp.build_graph(package, cache_dir=None)

parts = {child.removeprefix(f"{package}.") for child in graph.find_children(package)}
problems = [f"{part} is in no layer, or is no part" for part in parts ^ set().union(*layers)]
for dependency in graph.find_illegal_dependencies_for_layers(layers, containers={package}):
    for route in dependency.routes:
        path = [min(route.heads), *route.middle, min(route.tails)]
        problems.append(f"{' imports '.join(path)}, which is not below it")
sys.exit("\n".join(sorted(problems)) or None)
