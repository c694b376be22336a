"""Has DoublingService double a matrix, with no copy either way. Takes the socket's path."""

import sys

import numpy

import hurray4j

with hurray4j.Client(sys.argv[1]) as client:
    # Compute straight into shared memory.
    x = client.allocate(numpy.float32, (1024, 1024))
    matrix = x.numpy()
    numpy.add.outer(numpy.arange(1024), numpy.arange(1024), out=matrix)
    client.put("x", x)

    with client.fetch("x") as y:
        doubled = y.numpy()
        print(doubled[1, :4], "equal:", numpy.array_equal(doubled, 2 * matrix), "copied:", y.copied)
