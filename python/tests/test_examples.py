"""The examples that need PyTorch."""

import importlib.util
import json
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from support import ROOT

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
