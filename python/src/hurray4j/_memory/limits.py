"""What the kernel lets this process have."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

_LIMIT_FILES = {"cgroup2": ("memory.max", "memory.high"), "cgroup": ("memory.limit_in_bytes",)}
_DEFAULT_MAP_COUNT = 65530


def memory_bytes(process: Path = Path("/proc/self")) -> int:
    """Returns the machine's memory, or the lowest limit of our cgroup and its ancestors."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(_number_in(file, physical) for file in _limit_files(process))])


@functools.cache
def map_count() -> int:
    """Returns how many mappings a process may have."""
    return _number_in(Path("/proc/sys/vm/max_map_count"), _DEFAULT_MAP_COUNT)


def _limit_files(process: Path) -> Iterator[Path]:
    groups = {}
    for line in _lines_of(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _lines_of(process / "mountinfo"):
        fields = line.split(" ")
        kind, options = fields[-3], fields[-1].split(",")
        if kind in groups and (kind == "cgroup2" or "memory" in options):
            # A container's mount may show only a subtree, whose root is then the highest ancestor.
            root, mount_point = (Path(_unescaped(field)) for field in fields[3:5])
            own = groups[kind].relative_to(root) if groups[kind].is_relative_to(root) else Path()
            for group in own, *own.parents:
                yield from (mount_point / group / name for name in _LIMIT_FILES[kind])


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _lines_of(file: Path) -> list[str]:
    try:
        return [os.fsdecode(line) for line in file.read_bytes().split(b"\n") if line]
    except OSError:
        return []


def _number_in(file: Path, otherwise: int) -> int:
    try:
        return int(file.read_text())
    except (OSError, ValueError):
        return otherwise  # There is no such file, or it says "max".
