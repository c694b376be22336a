"""The models that the pools run. The last number of a row's output is the last of its input."""

import functools
import itertools

import torch

# By the length of a row: the sizes of the layers after it.
LAYERS = {2048: (2048, 2048, 1024, 16), 256: (256, 256, 16)}


@functools.cache
def _model(width: int) -> torch.nn.Module:
    model = torch.nn.Sequential()
    for inputs, outputs in itertools.pairwise((width, *LAYERS[width])):
        model.extend(torch.nn.Sequential(torch.nn.Linear(inputs, outputs), torch.nn.ReLU()))
    return model.requires_grad_(False)


def run(rows: torch.Tensor) -> torch.Tensor:
    output: torch.Tensor = _model(rows.shape[1])(rows)
    output[:, -1] = rows[:, -1]
    return output
