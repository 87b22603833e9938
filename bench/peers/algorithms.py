"""The small sizes of bench/algorithms.ts, in CuPy: wall microseconds from call to finished result."""

import json
from statistics import median
from time import perf_counter
from typing import Callable

import cupy as cp
import numpy as np


def microseconds(work: Callable[[], object]) -> float:
    device = cp.cuda.Device()
    times = []
    for _ in range(2000):
        start = perf_counter()
        work()
        device.synchronize()
        times.append(perf_counter() - start)
    return 1e6 * median(times[1000:])


def figures_for(power: int) -> dict[str, float]:
    x = cp.asarray(np.random.default_rng(1).integers(0, 2**32, 2**power, dtype=np.uint32))
    work = {
        "reduce": lambda: x.sum(dtype=cp.uint32).item(),
        "scan": lambda: cp.cumsum(x, dtype=cp.uint32),
        "compact": lambda: x[(x & 1) != 0],
        "sort": lambda: cp.sort(x),
        "histogram": lambda: cp.bincount((x >> 24).view(cp.int32), minlength=256),
    }
    return {f"{name} {power}": microseconds(call) for name, call in work.items()}


print(json.dumps({**figures_for(16), **figures_for(22)}))
