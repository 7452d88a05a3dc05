"""What the two scripted modules have in common. Nothing here needs the packages that may still be missing."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic, ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from fetalus import InputError
from fetalus.panel import packages
from fetalus.panel.parameters import PATH_FIELDS, PanelParameters
from fetalus.panel.section import show_text

if TYPE_CHECKING:
    from fetalus.geometry.plane import Plane
    from fetalus.measuring import Job
    from fetalus.panel.controller import Controller
    from fetalus.result import Result
    from fetalus.scene.workspace import Workspace


class PanelLogic(ScriptedLoadableModuleLogic):
    task: str

    def __init__(self) -> None:
        super().__init__()
        self._workspace: Workspace | None = None

    @property
    def workspace(self) -> "Workspace":
        from fetalus.scene.workspace import Workspace

        self._workspace = self._workspace or Workspace(slicer.mrmlScene, self.task, _dicom_file)
        return self._workspace

    def measure(self, volumeNode: Any, pixelSizeMm: float | None = None, plane: "Plane | None" = None) -> "Result":
        """Measure a volume node and draw the result. A 3D volume needs a plane, in patient coordinates."""
        workspace = self.workspace
        workspace.select(volumeNode)
        if pixelSizeMm:
            workspace.set_scale((pixelSizeMm, pixelSizeMm))
        return workspace.measure(workspace.required_source().own_plane(plane) if plane else None)


class PanelWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    """Builds the panel. The controller, which does the rest, starts once the packages are there."""

    logicClass: type[PanelLogic]
    findsPlanes = False

    def __init__(self, parent: Any = None) -> None:
        ScriptedLoadableModuleWidget.__init__(self, parent)
        VTKObservationMixin.__init__(self)
        self.controller: Controller | None = None
        self.parameters: Any = None
        self._guiTag: Any = None

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        self.logic = self.logicClass()
        panel = slicer.util.loadUI(str(packages.RESOURCES / "FetalPanel.ui"))
        own = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        for widget in (panel, own):
            widget.setMRMLScene(slicer.mrmlScene)
        self.layout.addWidget(panel)
        slicer.util.findChild(panel, "taskArea").layout().addWidget(own)
        slicer.util.findChild(panel, "optionsSection").layout().addWidget(slicer.util.findChild(own, "taskOptions"))
        self.ui = slicer.util.childWidgetVariables(panel)
        for name in ("progressRow", "messageLabel", "framesRow", "planeSection", "choiceComboBox", "checklistTable"):
            getattr(self.ui, name).hide()
        self.ui.measureButton.clicked.connect(self.guarded(lambda: self.start().measure()))
        self.ui.openButton.clicked.connect(self.guarded(lambda: self.start().open_file()))
        for name, field in PATH_FIELDS.items():
            getattr(self.ui, field).currentPathChanged.connect(
                lambda text, name=name: setattr(self.parameters, name, text)
            )
        # While a scene loads, the image selector would write its own first choice over the saved one.
        for event in (slicer.mrmlScene.StartCloseEvent, slicer.mrmlScene.StartImportEvent):
            self.addObserver(slicer.mrmlScene, event, lambda *_args: self._unbind(closing=True))
        for event in (slicer.mrmlScene.EndCloseEvent, slicer.mrmlScene.EndImportEvent):
            self.addObserver(slicer.mrmlScene, event, lambda *_args: self.enter() if self.parent.isEntered else None)

    def enter(self) -> None:
        self._unbind()
        self.parameters = PanelParameters(self.logic.getParameterNode())  # type: ignore[call-arg]
        self._guiTag = self.parameters.connectGui(self.ui)
        for name, field in PATH_FIELDS.items():
            getattr(self.ui, field).currentPath = getattr(self.parameters, name)
        if self.controller or packages.are_installed(packages.engine_requirements()):
            self.guarded(lambda: self.start().enter())()
        else:
            self.say(_("Click Measure to begin. The first time, it asks to install a few Python packages."))

    def exit(self) -> None:
        self._unbind()

    def cleanup(self) -> None:
        self._unbind(closing=True)
        self.removeObservers()

    def start(self) -> "Controller":
        if self.controller is None:
            packages.ensure(packages.engine_requirements())
            from fetalus.panel.controller import Controller

            self.controller = Controller(self)
            self.controller.enter()
        return self.controller

    def placingHint(self) -> str:
        raise NotImplementedError

    def jobOptions(self, ownModel: Path | None) -> dict[str, Any]:
        """The method and the model that the panel's options stand for."""
        return {"model": ownModel}

    def prepared(self, job: "Job", isForBatch: bool = False) -> "Job":
        """With the packages that its method needs."""
        return job

    def say(self, message: str) -> None:
        show_text(self.ui.messageLabel, message)

    def guarded(self, action: Callable[[], object], keeps_message: bool = False) -> Callable[..., None]:
        """A slot whose errors show in the panel."""

        def slot(*_args: object) -> None:
            if not keeps_message:
                self.say("")
            try:
                action()
            except InputError as error:
                self.say(str(error))
            except OSError as error:
                self.say(
                    _("{file} cannot be used: {cause}.").format(
                        file=error.filename or _("A file"), cause=error.strerror or error
                    )
                )
            except Exception as error:
                logging.exception("FetalUltrasound")
                self.say(_("That did not work ({cause}). The error log has the details.").format(cause=error))

        return slot

    def _unbind(self, closing: bool = False) -> None:
        if self.controller:
            self.controller.leave(closing)
        if self._guiTag is not None:
            self.parameters.disconnectGui(self._guiTag)
            self._guiTag = None


def register_sample(name: str, maker: str, thumbnail: Path) -> None:
    """A simulated scan in the Sample Data module. It is generated here, so nothing is downloaded."""
    import SampleData

    def load(_source: object) -> None:
        with slicer.util.tryWithErrorDisplay(_("The sample could not be made."), waitCursor=True):
            packages.ensure(packages.engine_requirements())
            load_sample(maker)

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="FetalUltrasound",
        sampleName=name,
        uris=[],
        fileNames=[],
        customDownloader=load,
        thumbnailFileName=str(thumbnail),
    )


def load_sample(maker: str) -> tuple[Any, Any]:
    """The volume node and the sample, from the function of that name in `fetalus.phantoms.samples`."""
    from fetalus.phantoms import samples

    sample = getattr(samples, maker)()
    node = slicer.util.addVolumeFromArray(sample.pixels[None], sample.ijk_to_ras, sample.name)
    slicer.util.setSliceViewerLayers(background=node, fit=True)
    return node, sample


def _dicom_file(instance_uid: str) -> str | None:
    database = getattr(slicer, "dicomDatabase", None)
    return (database.fileForInstance(instance_uid) or None) if database and database.isOpen else None
