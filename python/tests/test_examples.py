"""The examples that need PyTorch."""

import os
import runpy
import signal
import sys

from support import ROOT, is_shared, mapping_of, output

EXAMPLES = ROOT / "examples" / "python"


def test_the_classifying_service_survives_the_death_of_a_worker(torch, processes):
    worker = sys.executable, "-B", EXAMPLES / "classifier.py"
    service = processes.java("io.hurray4j.examples.ClassifyingService", *worker)
    ready = [service.stdout.readline().split()[1] for _ in range(2)]

    def classify(digits):
        print(digits, file=service.stdin, flush=True)
        while (line := service.stdout.readline()).startswith("worker"):
            ready.append(line.split()[1])
        assert line == f"{[int(digit) for digit in digits]}\n"

    classify("0123456789")
    os.kill(int(ready[0]), signal.SIGKILL)
    for digits in "31415", "", "9" * 64:
        classify(digits)
    if len(ready) == 2:
        assert service.stdout.readline().endswith("is ready\n")
    os.kill(int(ready[1]), signal.SIGKILL)
    classify("27")
    output(service)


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
