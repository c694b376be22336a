"""A worker of ClassifyingService. It takes a socket's path, and serves until its input ends."""

import sys

import torch

import hurray4j

# Put your own model here. This one scores each of an image's ten bands by its brightness.
model = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d((10, 1)), torch.nn.Flatten()).eval()


def classify(inputs: hurray4j.Call) -> dict[str, torch.Tensor]:
    with torch.inference_mode():
        # The pixels lie in the JVM's memory. Changing them in place is safe: it does not see that.
        logits = model(inputs["pixels"].torch().div_(255))
        return {"logits": logits, "classes": logits.argmax(dim=1)}


with hurray4j.Server(f"unix:{sys.argv[1]}", {"classify": classify}):
    print("listening", flush=True)
    sys.stdin.read()  # It ends when the service closes it, or dies.
