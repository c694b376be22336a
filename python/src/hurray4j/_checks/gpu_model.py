"""The worker of gpu-check's pool: ResNet-50 in half precision, written as a user would.

    python -m hurray4j._checks.gpu_model ROWS SIDE TIMING_MILLIS

On the CPU its layers are narrower, and in single precision.
"""

import sys
from typing import Any

import torch
from torch import nn

from ..call import Call
from ..serving import serve
from .torch_device import DEVICE, median_seconds

_WIDTH, _TYPE = (64, torch.float16) if DEVICE == "cuda" else (2, torch.float32)


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
    ]


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(*_convolution(inputs, width, 1), nn.ReLU(inplace=True)),
            *(*_convolution(width, width, 3, stride), nn.ReLU(inplace=True)),
            *_convolution(width, 4 * width, 1),
        )
        projection = [] if inputs == 4 * width else _convolution(inputs, 4 * width, 1, stride)
        self.shortcut = nn.Sequential(*projection)

    def forward(self, x: Any) -> Any:
        return self.body(x).add_(self.shortcut(x)).relu_()


def _resnet50() -> Any:
    layers = [*_convolution(3, _WIDTH, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    channels = _WIDTH
    for stage, blocks in enumerate((3, 4, 6, 3)):
        for block in range(blocks):
            layers.append(_Bottleneck(channels, _WIDTH << stage, 2 if stage and not block else 1))
            channels = 4 * _WIDTH << stage
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000)
    return nn.Sequential(*layers, *head)


def main(rows: int, side: int, millis: int) -> None:
    model = _resnet50().eval().to(DEVICE, _TYPE, memory_format=torch.channels_last)
    batch = torch.rand(rows, 3, side, side, pin_memory=DEVICE == "cuda")

    def logits(images: Any) -> Any:
        return model(images.to(_TYPE)).float().cpu()

    def time_alone(call: Call) -> Any:
        seconds = median_seconds(millis / 1000, lambda: logits(batch.to(DEVICE)))
        return {"micros": seconds / rows * 1e6, "is_on_gpu": DEVICE == "cuda"}

    def classify(call: Call) -> Any:
        return {"logits": logits(call["x"].torch(DEVICE))}

    with torch.inference_mode():
        # cuDNN chooses its kernels once for each size of batch.
        for size in range(1, rows + 1):
            logits(batch[:size].to(DEVICE))
        serve(methods={"classify": classify, "time_alone": time_alone})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
