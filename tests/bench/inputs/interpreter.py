"""Spends its time in Python's interpreter and in small calls of its libraries.

Usage: interpreter.py STEPS [alone]. Each step ends in an allreduce, unless it runs alone.
"""
import json
import re
import sys

import numpy
from mpi4py import MPI

NUMBER = re.compile(r"\d+\.\d+")
readings = numpy.linspace(1, 2, 48)


def summarize(station):
    position, speed = 1.0, 0.0
    for _ in range(40):
        speed -= 0.01 * position
        position += 0.01 * speed
    scaled = numpy.sort(readings * (station + position))
    record = json.dumps({"station": station, "spread": scaled.var(), "lowest": scaled[:3].tolist()})
    return max(map(float, NUMBER.findall(record)))


total = 0.0
for _ in range(int(sys.argv[1])):
    largest = max(summarize(station) for station in range(10))
    total += largest if "alone" in sys.argv else MPI.COMM_WORLD.allreduce(largest)
print("result:", total)
