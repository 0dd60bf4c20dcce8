"""Lowers students' memory limits to what the container has, so that a greedy function costs only its own item."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from gabarito.grader.course.settings import Limits
from gabarito.grader.judge.job import Plan

DEFAULT_MB, _LARGEST_MB = 768, 6144  # of Gradescope's containers
_OURS_MB = 288  # the judge and both warm interpreters, with pandas, SciPy, scikit-learn and matplotlib loaded
_LEAST_MB = 128
_CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_UNLIMITED = 2**60  # the first version of cgroups writes a huge number where the second writes "max"


def container_megabytes(limit_files: Iterable[Path] = _CGROUP_LIMITS) -> int:
    for path in limit_files:
        with suppress(OSError, ValueError):
            if (limit := int(path.read_text())) < _UNLIMITED:
                return limit // 2**20
    # gVisor shows its limit as the machine's memory. More than any container has is the host's.
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    return machine if machine <= _LARGEST_MB else DEFAULT_MB


def fitted(plan: Plan, megabytes: int) -> Plan:
    def within(limits: Limits, shares: int) -> Limits:
        most = max((megabytes - _OURS_MB) // shares, _LEAST_MB)
        return msgspec.structs.replace(limits, memory_mb=min(limits.memory_mb, most))

    # A task's allowance comes on top of what the notebook holds already.
    assignment = replace(
        plan.assignment,
        course_settings=msgspec.structs.replace(
            plan.assignment.course_settings, limits=within(plan.assignment.course_settings.limits, 2)
        ),
        slots=[replace(slot, limits=within(slot.limits, 2)) for slot in plan.assignment.slots],
    )
    return replace(plan, assignment=assignment, cell_limits=within(plan.cell_limits, 1))
