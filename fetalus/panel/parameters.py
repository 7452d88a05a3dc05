"""The choices in a panel, which are saved with the scene."""

import enum
from pathlib import Path

from slicer import vtkMRMLMarkupsPlaneNode, vtkMRMLScalarVolumeNode
from slicer.i18n import tr as _
from slicer.parameterNodeWrapper import parameterNodeWrapper


class Method(enum.Enum):
    NEURAL = "neural"
    CLASSIC_A = "classic-a"
    CLASSIC_B = "classic-b"
    CLASSIC_C = "classic-c"

    def label(self) -> str:
        return (
            _("Network (default)")
            if self.value == "neural"
            else _("Classic, system {letter}").format(letter=self.name[-1])
        )


class Network(enum.Enum):
    TransUNet = "transunet"
    UNet = "unet"


class Fetus(enum.Enum):
    A, B, C, D = "ABCD"

    def label(self) -> str:
        return _("Fetus {letter}").format(letter=self.name)


class SliceView(enum.Enum):
    Red, Green, Yellow = range(3)


@parameterNodeWrapper
class PanelParameters:
    inputVolume: vtkMRMLScalarVolumeNode
    newestVolume: vtkMRMLScalarVolumeNode  # when the panel last looked, so that it knows a new one
    fetus: Fetus
    sliceView: SliceView
    markupsPlane: vtkMRMLMarkupsPlaneNode
    method: Method
    network: Network
    # Slicer's own connector would show an empty path as ".", so these are bound by PATH_FIELDS.
    modelFile: str
    inputFolder: str
    outputFolder: str
    pixelSizesFile: str


PATH_FIELDS = {
    "modelFile": "modelPathEdit",
    "inputFolder": "inputPathEdit",
    "outputFolder": "outputPathEdit",
    "pixelSizesFile": "pixelSizesPathEdit",
}


def chosen(text: str) -> Path | None:
    return Path(text.strip()).absolute() if text.strip() else None
