"""The package installs with pip, and then runs the README's sample against a JVM."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import PACKAGE, ROOT, output


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(verb, *arguments):
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"
    run(sys.executable, "-m", "pip", verb, *offline, *arguments)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The environment of a process that has the package from pip, and cannot see the checkout."""
    for module in "pip", "setuptools", "wheel":
        if not importlib.util.find_spec(module):
            pytest.skip(f"this Python has no {module}")
    work = tmp_path_factory.mktemp(request.param)
    copy = work / "repository"
    shutil.copytree(PACKAGE, copy / "python", ignore=shutil.ignore_patterns("target", "build"))
    if request.param == "wheel":
        pip("wheel", "--wheel-dir", work, copy / "python")
        (source,) = work.glob("hurray4j-*-py3-none-any.whl")
    else:
        identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
        for command in ["init"], ["add", "."], [*identity, "commit", "-m", "Test"]:
            run("git", *command, cwd=copy)
        source = f"git+{copy.as_uri()}#subdirectory=python"
    pip("install", "--no-compile", "--target", work / "site", source)
    shutil.rmtree(copy)
    return {**os.environ, "PYTHONPATH": str(work / "site")}


def test_it_is_typed_reaches_a_jvm_and_imports_no_pytorch(installed, jvm, folder):
    script = f"""if True:
        import hurray4j, pathlib, sys
        assert hurray4j.__file__.startswith({installed["PYTHONPATH"]!r})
        assert pathlib.Path(hurray4j.__file__).with_name("py.typed").exists()
        assert (hurray4j.Client({jvm.unix!r}).fetch("pooled 3").numpy() == 3).all()
        assert "torch" not in sys.modules
    """
    run(sys.executable, "-c", script, env=installed, cwd=folder)


@pytest.mark.parametrize("page", ["README.md", "docs/workers.md"])
def test_it_runs_the_first_sample_of_a_page(page, torch, installed, processes, folder):
    text = (ROOT / page).read_text()
    python, java = (re.search(f"(?s)```{name}\n(.*?)```", text)[1] for name in ("python", "java"))
    imports, statements = java.split("\n\n", 1)
    (folder / "model.py").write_text(python)
    main = f"public static void main(String[] args) throws Exception {{\n{statements}}}"
    (folder / "Sample.java").write_text(f"{imports}\nclass Sample {{ {main} }}\n")
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    printed = output(processes.java("Sample.java", env={**installed, "PATH": path}, cwd=folder))
    assert printed == re.search(r"// (\[.*\n)", java)[1]
