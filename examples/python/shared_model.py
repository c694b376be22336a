"""Shares one copy of a model's weights among any number of workers.

    shared_model.py publish ADDRESS    stores new weights, all at once
    shared_model.py work ADDRESS       runs the model on the stored weights, where they lie
"""

import sys

import torch

import hurray4j


def build() -> torch.nn.Module:
    return torch.nn.Sequential(*(torch.nn.Linear(1024, 1024) for _ in range(8)))


def publish(client: hurray4j.Client) -> None:
    torch.manual_seed(0)
    client.put_all(build().state_dict())


def load(weights: dict[str, hurray4j.Tensor]) -> torch.nn.Module:
    with torch.device("meta"):  # The module gets no storage of its own.
        model = build()
    model.load_state_dict({name: tensor.torch() for name, tensor in weights.items()}, assign=True)
    return model.eval()


def work(client: hurray4j.Client) -> None:
    weights = client.fetch_all("")
    with torch.inference_mode():
        output = load(weights)(torch.ones(1024))
    copied = sum(tensor.copied for tensor in weights.values())
    print(f"{len(weights)} tensors, {copied} copied; the output's norm is {output.norm():.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("publish", "work"):
        sys.exit(__doc__)
    with hurray4j.Client(sys.argv[2]) as connection:
        (publish if sys.argv[1] == "publish" else work)(connection)
