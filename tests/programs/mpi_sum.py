"""Rank 1 is late for a sum. MPI is finalized only by mpi4py's exit handler."""

import array
import time
from pathlib import Path

from mpi4py import MPI

rank = MPI.COMM_WORLD.rank
total = array.array("i", [0])
if rank == 1:
    time.sleep(1)
MPI.COMM_WORLD.Allreduce(array.array("i", [rank + 1]), total)
Path(f"rank{rank}.txt").write_text(f"{total[0]} {MPI.COMM_WORLD.allgather(rank)}\n")
