"""Threads, processes of each kind, a signal and a subprocess, with results that never vary."""

import concurrent.futures
import hashlib
import multiprocessing
import signal
import subprocess
import sys
import time
from pathlib import Path


def digest(number: int) -> str:
    began = time.perf_counter()
    value = hashlib.sha256(bytes(number * 1000)).hexdigest()
    return value[:8] if time.perf_counter() >= began else "time ran backwards"


def give_up(number: int, frame: object) -> None:
    raise TimeoutError


if __name__ == "__main__":
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        Path("threads.txt").write_text(" ".join(threads.map(digest, range(200))))
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(digest, range(6)))
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, 0.005)
    try:
        while True:
            time.monotonic()
    except TimeoutError:
        print("gave up", file=sys.stderr)
    sys.exit(subprocess.run(["sh", "-c", "exit 3"], check=False).returncode)
