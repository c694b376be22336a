"""The examples that need PyTorch."""

import importlib.util
import json
import os
import re
import runpy
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from support import ROOT, is_shared, mapping_of, output

EXAMPLES = ROOT / "examples" / "python"


def test_the_embedding_service_batches_and_survives_the_death_of_a_worker(torch, processes):
    if not importlib.util.find_spec("transformers"):
        pytest.skip("this Python has no transformers")
    worker = sys.executable, "-B", EXAMPLES / "embedder.py"
    service = processes.java("io.hurray4j.examples.EmbeddingService", "0", *worker)
    lines = []
    while not (line := service.stdout.readline()).startswith("listening on"):
        assert line, lines
        lines.append(line)
    port = int(line.rpartition(":")[2])

    def ask(path, body=None):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET" if body is None else "POST", path, body)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def embed(text):
        status, body = ask("/embed", text.encode())
        assert status == 200, body
        return torch.tensor(json.loads(body))

    texts = [f"{i} 日本語 " * i for i in range(1, 33)]
    alone = torch.stack([embed(text) for text in texts])
    assert alone.unique(dim=0).shape == (32, 64)
    assert ask("/health") == (200, "2 workers are ready\n")
    assert [ask("/embed", body)[0] for body in (b"", b"\xff")] == [400, 400]

    family = Path(f"/proc/{service.pid}/task").glob("*/children")
    children = " ".join(file.read_text() for file in family).split()
    workers = [pid for pid in children if b"embedder" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    os.kill(int(workers[0]), signal.SIGKILL)
    with ThreadPoolExecutor(32) as callers:
        torch.testing.assert_close(torch.stack(list(callers.map(embed, texts))), alone)
    metrics = ask("/metrics")[1]
    assert 'hurray4j_call_seconds_count{error="none",method="embed",outcome="OK"} 64' in metrics
    assert float(re.search(r"(?m)^hurray4j_call_batch_size_max.* (.*)", metrics)[1]) > 1
    assert 'hurray4j_workers_ready{pool="embedder"}' in metrics
    service.terminate()
    service.communicate()
    assert not any(Path(f"/proc/{pid}").exists() for pid in children)


def test_workers_run_a_served_checkpoint_where_it_lies(torch, processes, connect, folder):
    script, address = EXAMPLES / "shared_model.py", f"unix:{folder}/s"
    server = processes.java("io.hurray4j.cli.Main", "serve", "--listen", address)
    assert server.stdout.readline().startswith("listening")
    example = runpy.run_path(str(script))
    example["publish"](connect(address))
    worker = processes.start(sys.executable, "-B", script, "work", address)

    torch.manual_seed(0)
    expected = example["build"]()(torch.ones(1024))
    models = [example["load"](connect(address).fetch_all("")) for _ in range(2)]
    for first, second in zip(*(model.parameters() for model in models), strict=True):
        assert is_shared(first.data_ptr())
        assert mapping_of(first.data_ptr()) == mapping_of(second.data_ptr())
    torch.testing.assert_close(models[0](torch.ones(1024)), expected)
    assert output(worker) == f"16 tensors, 0 copied; the output's norm is {expected.norm():.2f}\n"
