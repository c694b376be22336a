"""Has one row doubled, and lists the values that fill any page of the memory that it shares."""

import ctypes
import sys

import hurray4j
import numpy

address, value, width = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
with hurray4j.Client(address) as client:
    outputs = client.call("double", {"x": numpy.full((1, width), value, numpy.float32)})
    y = outputs["y"].numpy()
    print("y", numpy.unique(y).tolist(), "in a batch of", outputs["batch"].numpy()[0])
    readable = set(y.flat)
    for line in open("/proc/self/maps").read().splitlines():
        if "memfd:" in line and line.split()[1].startswith("r"):
            start, end = (int(part, 16) for part in line.split()[0].split("-"))
            pages = numpy.frombuffer(ctypes.string_at(start, end - start), "f4").reshape(-1, 1024)
            readable.update(pages[(pages == pages[:, :1]).all(axis=1), 0])
    print("can read", sorted(map(float, readable - {0})))
