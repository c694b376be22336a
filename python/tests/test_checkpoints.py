"""Real models in a store: the manual's recipes, `load_into`, and updates while workers serve."""

import re
import runpy
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import hurray4j
from support import ROOT, eventually, is_shared, mapping_of

TOKENS = [[5, 17, 3, 42]]


@pytest.fixture
def transformers(torch, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    return pytest.importorskip("transformers", reason="this Python has no transformers")


@pytest.fixture
def serve(processes, folder):
    def serve(*arguments):
        address = f"unix:{folder}/tensors.sock"
        server = processes.java("io.hurray4j.cli.Main", "serve", "--listen", address, *arguments)
        assert server.stdout.readline().startswith("listening")
        return address

    return serve


def tiny(transformers, name):
    """Returns a random model whose output layer is tied to its embedding."""
    if name == "GPT2LMHeadModel":
        sizes = dict(n_embd=32, n_layer=2, n_head=2, n_positions=16, bos_token_id=0, eos_token_id=0)
    else:
        sizes = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=2)
        sizes.update(num_attention_heads=2)
    kind = getattr(transformers, name)
    return kind(kind.config_class(vocab_size=100, tie_word_embeddings=True, **sizes)).eval()


def recipes(page, word):
    """Returns the Python blocks of a page of the manual that have `word`."""
    text = (ROOT / "docs" / page).read_text()
    return [block for block in re.findall(r"```python\n(.*?)```", text, re.S) if word in block]


def assert_shares(torch, model, original):
    assert torch.equal(model(torch.tensor(TOKENS)).logits, original(torch.tensor(TOKENS)).logits)
    assert [name for name, p in model.named_parameters() if not is_shared(p.data_ptr())] == []
    assert model.lm_head.weight is model.get_input_embeddings().weight


@pytest.mark.parametrize("shard_size", ["1GB", "20KB"])
@pytest.mark.parametrize("name", ["LlamaForCausalLM", "GPT2LMHeadModel"])
def test_each_recipe_of_the_manual_shares_every_parameter(
    torch, transformers, serve, folder, monkeypatch, name, shard_size
):
    saved, trained = tiny(transformers, name), tiny(transformers, name)
    saved.save_pretrained(folder / "checkpoint", max_shard_size=shard_size)
    assert (len(list(folder.glob("checkpoint/*.safetensors"))) > 1) == (shard_size == "20KB")
    serve(folder / "checkpoint")
    monkeypatch.chdir(folder)
    names = {"hurray4j": hurray4j, "trained": trained}

    def run(recipe):
        exec(recipe.replace("LlamaForCausalLM", name), names)
        return names["model"]

    attach, build, publish, update = recipes("store.md", "")
    try:
        assert_shares(torch, run(attach), saved)
        attached = names["model"]
        assert_shares(torch, run(build), saved)
        assert_shares(torch, run(publish), saved)
        for model in names["model"], attached:
            names["model"], before = model, names["weights"]
            assert_shares(torch, run(update), trained)
            names["weights"] = before
        names["model"] = tiny(transformers, name)
        original = type(saved).from_pretrained(
            None, config=saved.config, state_dict=names["model"].state_dict()
        )
        names["client"].close()
        [round_trip] = recipes("python.md", "load_into")
        assert_shares(torch, run(round_trip), original)
    finally:
        names["client"].close()
        names.clear()


def test_a_model_on_the_meta_device_is_loaded_or_told_what_would_stay_there(
    torch, transformers, client
):
    for name in "GPT2LMHeadModel", "LlamaForCausalLM":
        original = tiny(transformers, name)
        client.put_all({"t/" + k: p for k, p in original.named_parameters()}, replace="t/")
        with torch.device("meta"):
            model = tiny(transformers, name)
        if name == "GPT2LMHeadModel":
            client.fetch_all("t/").load_into(model, prefix="t/")
            assert_shares(torch, model, original)
        else:
            with pytest.raises(ValueError, match="meta device.*'model.rotary_emb.inv_freq'"):
                client.fetch_all("t/").load_into(model, prefix="t/")
    client.put_all({}, replace="t/")


def test_load_into_names_all_that_does_not_fit_and_changes_nothing(torch, listen, connect):
    client = connect(listen().address)
    module = torch.nn.Sequential(*(torch.nn.Linear(2, 2) for _ in range(4)))
    module[3].weight = module[2].weight
    before = list(module.parameters())
    state = {"m." + name: t for name, t in module.state_dict().items() if name != "0.bias"}
    state["m.0.weight"], state["m.1.bias"] = torch.ones(3), torch.ones(2, dtype=torch.int8)
    state["m.3.weight"] = state["m.extra"] = state["other"] = torch.ones(2, 2)
    client.put_all(state)

    with pytest.raises(ValueError) as refusal:
        client.fetch_all("").load_into(module, prefix="m.")

    assert str(refusal.value).splitlines()[1:] == [
        "  missing: '0.bias'",
        "  unexpected: 'extra'",
        "  of another shape: '0.weight' is [3], not [2, 2]",
        "  of a type that has no gradient: '1.bias' is torch.int8, not torch.float32",
        "  tied in the module, but different here: '2.weight' and '3.weight'",
    ]
    assert all(now is old for now, old in zip(module.parameters(), before, strict=True))


def test_load_into_takes_buffers_and_keeps_frozen_parameters_frozen(torch, listen, connect):
    client, trained = connect(listen().address), torch.nn.BatchNorm1d(3)
    trained(torch.rand(4, 3))
    client.put_all(trained.to(torch.bfloat16).state_dict())
    module = torch.nn.BatchNorm1d(3, device="meta")
    module.bias.requires_grad_(False)

    client.fetch_all("").load_into(module)

    torch.testing.assert_close(module.state_dict(), trained.state_dict(), rtol=0, atol=0)
    assert (module.weight.requires_grad, module.bias.requires_grad) == (True, False)


def test_the_examples_worker_takes_a_new_version_between_calls(
    torch, transformers, serve, processes, connect, folder
):
    script, store = ROOT / "examples" / "python" / "shared_model.py", serve()
    worker = processes.start(sys.executable, "-B", script, "work", store, f"unix:{folder}/w")
    example = runpy.run_path(str(script))
    example["publish"](store, 0)

    def listens():
        assert worker.poll() is None
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(folder / "w")) == 0

    eventually(listens, seconds=240)
    caller, observer = connect(f"unix:{folder}/w"), connect(store)

    def ask():
        return caller.call("logits", {"tokens": torch.tensor(TOKENS)})

    for seed in 1, 2:
        example["publish"](store, seed)
        version = str(observer.fetch_all("").version)
        eventually(lambda: ask().metadata["version"] == version)
        torch.manual_seed(seed)
        expected = transformers.LlamaForCausalLM(example["CONFIG"])(torch.tensor(TOKENS)).logits
        torch.testing.assert_close(ask()["logits"].torch(), expected)
    eventually(lambda: "old versions" not in processes.cli("ls", "--from", store))
    inode, _ = mapping_of(observer.fetch("model.embed_tokens.weight").torch().data_ptr())
    with open(f"/proc/{worker.pid}/maps") as maps:
        assert f" {inode} " in maps.read()


FOLLOWER = """
    import threading
    store = hurray4j.Client(sys.argv[1])
    weights = store.fetch_all("m.", wait=60)

    def follow():
        global weights
        while True:
            weights = store.fetch_all("m.", newer_than=weights.version, wait=600)

    def look(call):
        arrays = [tensor.numpy() for tensor in weights.values()]
        return {"values": numpy.unique(arrays), "keys": numpy.array(len(arrays))}

    threading.Thread(target=follow, daemon=True).start()
    with hurray4j.Server(sys.argv[2], {"look": look}):
        print("ready", flush=True)
        sys.stdin.read()
"""


def test_workers_answer_from_one_version_while_a_trainer_publishes_a_hundred(
    serve, processes, connect, folder
):
    def keys_of(step):
        return 8 - step % 3

    def publish(step):
        state = {f"m.{n}": numpy.full(16384, step, "i4") for n in range(keys_of(step))}
        trainer.put_all(state, replace="m.")

    def watch(worker):
        seen = [0]
        while seen[-1] < 100 and not stop.is_set():
            answer = worker.call("look")
            [step] = answer["values"].numpy()
            assert answer["keys"].numpy() == keys_of(step) and step >= seen[-1]
            seen.append(step)
            latest[worker] = step
        return seen

    store = serve("--max-bytes", "8MiB")
    trainer, stop, latest = connect(store), threading.Event(), {}
    publish(0)
    addresses = [f"unix:{folder}/w{n}" for n in range(3)]
    for process in [processes.python(FOLLOWER, store, address) for address in addresses]:
        assert process.stdout.readline() == "ready\n"
    workers = list(map(connect, addresses))

    with ThreadPoolExecutor(3) as threads:
        watches = [threads.submit(watch, worker) for worker in workers]
        try:
            for step in range(1, 101):
                publish(step)
                if step % 20 == 0:
                    eventually(
                        lambda: all(latest.get(worker) == step for worker in workers)
                        or any(each.done() and each.exception() for each in watches)
                    )
        finally:
            stop.set()
    for each in watches:
        assert {20, 40, 60, 80, 100} <= set(each.result())
    only_the_last = f"7 tensors; the server has {7 * 65536} bytes used"
    eventually(
        lambda: processes.cli("ls", "--from", store).splitlines()[-1].startswith(only_the_last)
    )
