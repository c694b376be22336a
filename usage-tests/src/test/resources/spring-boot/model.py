"""Doubles its input, and says whether that came through shared memory."""

import hurray4j


def double(inputs):
    x = inputs["x"]
    return hurray4j.NamedTensors({"y": x.numpy() * 2}, {"copied": str(x.copied)})


hurray4j.serve("unix:model.sock", {"double": double})
