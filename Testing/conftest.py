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


@pytest.fixture
def new_scene():
    """Makes real MRML scenes, from slicer-core."""
    import slicer

    kept = []

    def make():
        scene, application = slicer.vtkMRMLScene(), slicer.vtkSlicerApplicationLogic()
        manager = slicer.vtkDataIOManager()
        manager.SetCacheManager(slicer.vtkCacheManager())
        scene.SetDataIOManager(manager)
        scene.SetCacheManager(manager.GetCacheManager())
        application.SetMRMLScene(scene)
        for name in ("Volumes", "Markups", "Segmentations", "Sequences", "Tables"):
            logic = getattr(slicer, f"vtkSlicer{name}{'Module' * (name == 'Segmentations')}Logic")()
            logic.SetMRMLApplicationLogic(application)
            logic.SetMRMLScene(scene)
            application.SetModuleLogic(name, logic)
            kept.append(logic)
        kept.extend([scene, application])
        return scene

    return make


@pytest.fixture
def scene(new_scene):
    return new_scene()
