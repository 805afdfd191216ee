import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of third-party files that may not be kept in the repository."""
    folder = os.environ.get("IMBBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("IMBBENCH_TEST_DATA does not name the folder of external test files")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path):
    """Run the command in a process of its own, in the test's folder."""

    def run(*args, **options):
        command = [sys.executable, "-m", "imbbench", *map(str, args)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def run_main(tmp_path, monkeypatch, capsys):
    """Like `cli`, but in this process, which saves the time of importing the libraries."""
    from imbbench.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["imbbench", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return subprocess.CompletedProcess(args, stop.value.code or 0, printed.out, printed.err)

    return run
