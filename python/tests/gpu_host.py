"""Starts processes on the stand-in for libcuda, which prints any misuse."""

import os
import subprocess
import textwrap

from support import PACKAGE, output

STAND_IN = PACKAGE.parent / "device-runtime/cuda/target/stand-in"
IMPORTS = "import asyncio, ctypes, gc, threading, time\n"
IMPORTS += "from gpu_scripts import *\nfrom support import eventually, refused\n"


class GpuHost:
    def __init__(self, processes, folder):
        self._processes, self.socket = processes, f"unix:{folder}/s"
        self._environment = {
            **os.environ,
            "PYTHONPATH": f"{PACKAGE}/src:{PACKAGE}/tests",
            "LD_LIBRARY_PATH": str(STAND_IN),
            "CUDA_VISIBLE_DEVICES": "0,1",
            "CUDA_STAND_IN_FOLDER": str(folder),
        }

    def start(self, source, *arguments, **settings):
        options = {"env": {**self._environment, **settings}, "stderr": subprocess.STDOUT}
        return self._processes.python(IMPORTS + textwrap.dedent(source), *arguments, **options)

    def run(self, source, *arguments, **settings):
        assert output(self.start(source, *arguments, **settings)) == ""

    def echo_server(self, address=None, started=False, **settings):
        source = "gpu()\n" * started + "with serve_echo(sys.argv[1]): sys.stdin.read()"
        server = self.start(source, address or self.socket, **settings)
        return server, server.stdout.readline().strip()

    def jvm_store(self):
        arguments = "io.hurray4j.cli.Main", "serve", "--device", "cuda", "--listen", self.socket
        server = self._processes.java(*arguments, env=self._environment, stderr=subprocess.STDOUT)
        assert server.stdout.readline().startswith("listening")
        return server
