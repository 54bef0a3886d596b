"""The tests run against the installed package, and the `lagscan` command that came with it."""

import json
import os
import shutil
import subprocess
import sysconfig

import pytest

import lagscan


def pytest_sessionfinish(session: pytest.Session) -> None:
    """In CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.getplugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nCI may skip no test")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command():
    """Runs the command and gives its JSON, or its text."""
    program = shutil.which("lagscan", path=sysconfig.get_path("scripts"))

    def run(arguments, text=False):
        line = [program, *arguments.split(), *([] if text else ["--json"])]
        output = subprocess.run(line, check=True, capture_output=True, text=True).stdout
        return output if text else json.loads(output)

    return run


@pytest.fixture(scope="session")
def bits():
    """A chain with lags 1 and 5, which nothing may write to."""
    path = lagscan.simulate(mtd={1: 0.2, 5: 0.3}, n=40_000, seed=1)
    path.flags.writeable = False
    return path
