"""Shares one copy of a language model among any number of workers, and updates it as they serve.

    shared_model.py publish STORE SEED      stores new random weights, all at once
    shared_model.py work STORE ADDRESS      serves the model at ADDRESS, from the store's memory
    shared_model.py ask ADDRESS TOKEN...    prints the next token, and the version that chose it
"""

import sys
import threading

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import hurray4j

# For a real model, use LlamaConfig.from_pretrained(FOLDER), and send that folder to the store.
CONFIG = LlamaConfig.from_dict(
    {
        "vocab_size": 1000,
        "hidden_size": 64,
        "intermediate_size": 256,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "tie_word_embeddings": True,
    }
)


def publish(store: str, seed: int) -> None:
    torch.manual_seed(seed)
    model = LlamaForCausalLM(CONFIG)  # type: ignore[no-untyped-call]
    with hurray4j.Client(store) as client:
        # Unlike state_dict(), this has the tied embedding only once.
        client.put_all(dict(model.named_parameters()), replace="")


class Worker:
    """Runs each call on one version, and takes a newer one between calls."""

    def __init__(self, store: hurray4j.Client) -> None:
        self._store, self._lock = store, threading.Lock()
        weights = store.fetch_all("", wait=3600)
        self._version = weights.version
        self._model = LlamaForCausalLM.from_pretrained(
            None, config=CONFIG, state_dict=weights.torch()
        )

    def follow(self) -> None:
        """Waits apart from the calls, so that an idle worker lets go of an old version too."""
        while True:
            try:
                weights = self._store.fetch_all("", newer_than=self._version, wait=3600)
            except TimeoutError:
                continue
            except ConnectionError:
                return  # The weights that it has stay valid.
            with self._lock:
                weights.load_into(self._model)
                self._version = weights.version

    def logits(self, call: hurray4j.Call) -> hurray4j.NamedTensors[torch.Tensor]:
        with self._lock, torch.inference_mode():
            logits = self._model(call["tokens"].torch()).logits
            return hurray4j.NamedTensors({"logits": logits}, {"version": str(self._version)})


def work(store: str, address: str) -> None:
    with hurray4j.Client(store) as client:
        worker = Worker(client)
        threading.Thread(target=worker.follow, daemon=True).start()
        hurray4j.serve(address, {"logits": worker.logits})


def ask(address: str, tokens: list[int]) -> None:
    with hurray4j.Client(address) as client:
        answer = client.call("logits", {"tokens": torch.tensor([tokens])})
    token = int(answer["logits"].torch()[0, -1].argmax())
    print(f"token {token}, from version {answer.metadata['version']}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["publish", store, seed]:
            publish(store, int(seed))
        case ["work", store, address]:
            work(store, address)
        case ["ask", address, *tokens] if tokens:
            ask(address, list(map(int, tokens)))
        case _:
            sys.exit(__doc__)
