import json

import pytest
from hypothesis import settings

from fetalus.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its exit status, output and errors."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def records(cli):
    """Runs the command with --json, and returns its objects."""

    def run(*arguments, status=0):
        actual, out, err = cli(*arguments, "--json")
        assert actual == status, out + err
        return [json.loads(line) for line in out.splitlines()]

    return run
