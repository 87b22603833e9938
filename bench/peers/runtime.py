"""The same work as bench/launch.ts, bench/transfer.ts and bench/first-result.ts, in CuPy."""

import json
import sys
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Callable

import cupy as cp
import numpy as np

saxpy = cp.RawKernel((Path(__file__).parents[1] / "kernels/saxpy.cu").read_text(), "saxpy")
x, y = cp.asarray(np.ones(32, np.float32)), cp.asarray(np.zeros(32, np.float32))
arguments = (y, x, np.float32(2), np.int32(32))


def seconds(rounds: int, count: int, work: Callable[[], object]) -> float:
    times = []
    for _ in range(rounds + 1):
        start = perf_counter()
        for _ in range(count):
            work()
        times.append((perf_counter() - start) / count)
        cp.cuda.Device().synchronize()
    return median(times[1:])


def launch() -> dict[str, float]:
    def queue() -> None:
        saxpy((1,), (32,), arguments)

    def run() -> None:
        saxpy((1,), (32,), arguments)
        stream.synchronize()

    with cp.cuda.Stream(non_blocking=True) as stream:
        return {
            "launch": 1e6 * seconds(41, 500, queue),
            "run": 1e6 * seconds(41, 200, run),
            "allocate": 1e6 * seconds(41, 2000, lambda: cp.cuda.alloc(1 << 20)),
            "array": 1e6 * seconds(41, 2000, lambda: cp.empty(1 << 18, np.float32)),
        }


def transfer() -> dict[str, float]:
    host = np.arange(1 << 26, dtype=np.float32)
    device = cp.asarray(host)
    return {
        "upload": host.nbytes / seconds(9, 1, lambda: device.set(host)) / 1e9,
        "download": host.nbytes / seconds(9, 1, lambda: device.get(out=host)) / 1e9,
    }


def first_result() -> dict[str, float]:
    saxpy((1,), (32,), arguments)
    return {"result": float(y.get()[0])}


suites = {"launch": launch, "transfer": transfer, "first-result": first_result}
print(json.dumps(suites[sys.argv[1]]()), flush=True)
