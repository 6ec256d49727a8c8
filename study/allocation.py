"""What this process may use of its machine: under SLURM or in a container, less than there is."""

import os
import platform
import re
from pathlib import Path


def _cgroup_limits(name: str) -> list[list[str]]:
    """The fields of this control file for the process's cgroup and those above it, where one sets a limit."""
    try:
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        files = [Path("/sys/fs/cgroup", group, name) for group in (own, *own.parents)]
        fields = [file.read_text().split() for file in files if file.is_file()]
    except OSError:
        return []
    return [limit for limit in fields if limit and limit[0] != "max"]


def _slurm(*names: str) -> list[int]:
    return [int(value) for name in names if (value := os.environ.get(name, "")).isdecimal() and int(value)]


def cpus() -> int:
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [int(quota) // int(period) for quota, period in _cgroup_limits("cpu.max")]
    return max(1, min([own, *quotas, *_slurm("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE")]))


def memory() -> int:
    """In bytes."""
    megabytes = _slurm("SLURM_MEM_PER_NODE") + [each * cpus() for each in _slurm("SLURM_MEM_PER_CPU")]
    limits = [int(limit[0]) for limit in _cgroup_limits("memory.max")] + [count << 20 for count in megabytes]
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *limits])


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    return name[1] if name else platform.processor()
