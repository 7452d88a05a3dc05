"""The scale of a node, however it came into the scene. On real MRML, from slicer-core."""

import numpy as np
import PIL.Image
import pytest
import slicer
from makers import dicom, head, head_volume, nrrd, save, slice_files
from test_scene import add, working_on

from fetalus import InputError
from fetalus.geometry.plane import Plane
from fetalus.images.volume import moved_plane
from fetalus.scene import loading, nodes
from fetalus.scene.source import Source

HEAD = head(4)
MM = HEAD.pixel_size_mm
SMALL = np.random.default_rng(0).integers(0, 200, (4, 30, 40), dtype=np.uint8)


def add_data(scene, path):
    """As the Add Data dialog loads it, with its siblings."""
    logic = slicer.vtkSlicerVolumesLogic()
    logic.SetMRMLScene(scene)
    return logic.AddArchetypeVolume(str(path), "scan", 0)


def scaled_by_transform(scene, node, factors):
    parent = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(nodes.to_matrix(np.diag([*factors, 1.0])))
    node.SetAndObserveTransformNodeID(parent.GetID())


def widths_mm(source):
    return [scale.size_mm[0] if (scale := image.calibration.scale()) else None for image in source.frames()]


def test_each_still_of_a_series_keeps_its_own_scale(scene, new_scene, tmp_path):
    sizes_mm, series = [0.2, None, 0.15, 0.3], {"SeriesInstanceUID": "1.2", "StudyInstanceUID": "1.3"}
    for k, size_mm in enumerate(sizes_mm):
        save(tmp_path / f"IM{k}.dcm", dicom(SMALL[k], size_mm, InstanceNumber=4 - k, **series))
    source = Source(scene, add_data(scene, tmp_path / "IM2.dcm"))
    order = [next(k for k in range(4) if np.array_equal(SMALL[k], image.pixels)) for image in source.frames()]
    expected = pytest.approx([sizes_mm[k] for k in order])
    assert source.is_stack and widths_mm(source) == expected
    assert source.frame(order.index(3)).image.calibration.scale().size_mm == pytest.approx((0.3, 0.3))
    assert scene.WriteToMRB(str(tmp_path / "a.mrb")) and (other := new_scene()).ReadFromMRB(str(tmp_path / "a.mrb"))
    assert widths_mm(Source(other, nodes.scans_in(other)[0])) == expected
    source.scales = type(source.scales)((0.5, 0.5))
    assert widths_mm(source).count(0.5) == 1


def test_each_item_of_a_sequence_keeps_its_own_scale(scene, tmp_path):
    sequence, files = scene.AddNewNodeByClass("vtkMRMLSequenceNode"), {}
    for k, size_mm in enumerate([0.2, 0.15]):
        files[str(k)] = str(save(tmp_path / f"{k}.dcm", dicom(SMALL[k], size_mm)))
        frame = nodes.fill_volume(slicer.vtkMRMLScalarVolumeNode(), SMALL[k : k + 1], np.eye(4))
        frame.SetAttribute("DICOM.instanceUIDs", str(k))
        sequence.SetDataNodeAtValue(frame, str(k))
    proxy = add(scene, SMALL[:1], uid="0")
    scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode").AddProxyNode(proxy, sequence, False)
    assert widths_mm(Source(scene, proxy, files.get)) == pytest.approx([0.2, 0.15])


@pytest.mark.parametrize("form", ["series", "sweep", "centimeters"])
@pytest.mark.parametrize("load", [add_data, lambda scene, path: loading.add_to_scene(scene, loading.decode(path))])
def test_a_volume_has_its_files_scale_whatever_slicers_spacing(scene, tmp_path, form, load):
    if form == "series":
        path = slice_files(tmp_path, SMALL, 0.4, -0.7 * np.arange(4))[1]
    elif form == "sweep":
        path = save(tmp_path / "a.dcm", dicom(SMALL, 0.4, SpacingBetweenSlices=0.7))
    else:
        path = save(tmp_path / "a.nrrd", nrrd(SMALL, spacings="0.04 0.04 0.07", units='"cm" "cm" "cm"'))
    source = Source(scene, load(scene, path))
    volume = source.volume()
    assert source.is_volume and volume.voxel_mm == pytest.approx((0.4, 0.4, 0.7))
    assert volume.scale.source and not volume.scale.slice_doubt


def test_a_sweep_that_slicer_distorts_is_measured_true_and_marked_in_place(scene, tmp_path):
    voxels, voxel_mm, plane = head_volume()
    node = add_data(scene, save(tmp_path / "a.dcm", dicom(voxels, voxel_mm[0], SpacingBetweenSlices=voxel_mm[2])))
    workspace = working_on(scene, node)
    shown = moved_plane(plane, np.diag([*np.divide(node.GetSpacing(), voxel_mm), 1]))
    assert node.GetSpacing() == (1, 1, 1) and workspace.measure(shown).hc_mm == pytest.approx(200, rel=0.02)
    offsets = workspace.editors.shape.long_axis.points - shown.origin_ras
    assert np.abs(offsets @ shown.normal_ras).max() < 1e-3 and np.linalg.norm(offsets.mean(axis=0)) < 2


def test_a_volume_that_slicer_loaded_as_a_loop_is_not_searched(scene, tmp_path):
    proxy = loading.add_to_scene(scene, loading.decode(save(tmp_path / "loop.dcm", dicom(SMALL, 0.4))))
    proxy.SetAttribute("DICOM.instanceUIDs", "1")
    path = save(tmp_path / "a.dcm", dicom(SMALL, 0.4, SpacingBetweenSlices=0.7))
    with pytest.raises(InputError, match="3D volume"):
        Source(scene, proxy, {"1": str(path)}.get).frames()


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.dcm", "scaled.dcm"])
def test_a_spacing_from_the_volumes_module_is_the_users_scale(scene, tmp_path, name):
    path = tmp_path / name
    if name.endswith(".dcm"):
        node = add_data(scene, save(path, dicom(HEAD.pixels, 0.3 if name == "scaled.dcm" else None)))
    else:
        PIL.Image.fromarray(HEAD.pixels).save(path, dpi=(127, 127))
        node = add(scene, HEAD.pixels, 0.2 if name == "a.jpg" else 1, file=path)
    assert bool(Source(scene, node).calibration.scale()) == (name == "scaled.dcm")
    node.SetSpacing(MM, MM, 1)
    workspace = working_on(scene, node)
    assert workspace.measure().hc_mm == pytest.approx(175, rel=0.01)
    assert bool(workspace.source.calibration.scale().note) == (name == "scaled.dcm")
    workspace.set_scale((0.2, 0.2))
    assert workspace.result.pixel_size_mm == (0.2, 0.2)


@pytest.mark.parametrize(
    "tags",
    [
        {"PixelSpacing": [0.2, 0.2], "NominalScannedPixelSpacing": [0.2, 0.2]},
        {"PixelSpacing": [0.2, 0.2], "size_mm": 0.15},
        {"NominalScannedPixelSpacing": [0.2, 0.2], "SOPClassUID": "1.2.840.10008.5.1.4.1.1.7"},
    ],
)
def test_what_slicers_reader_guessed_is_not_the_users(scene, tmp_path, tags):
    node = add_data(scene, save(tmp_path / "a.dcm", dicom(SMALL[0], **tags)))
    assert node.GetSpacing()[0] == pytest.approx(0.2) and Source(scene, node).calibration.scale() is None


def test_a_resampled_copy_of_an_unscaled_image_stays_unscaled(scene, tmp_path):
    files = {"1": str(save(tmp_path / "a.dcm", dicom(SMALL[0])))}
    copy = add(scene, SMALL[:1].repeat(2, axis=1).repeat(2, axis=2), 0.5, uid="1")
    assert Source(scene, copy, files.get).calibration.scale() is None
    copy.SetSpacing(0.15, 0.15, 1)
    assert Source(scene, copy, files.get).calibration.scale().size_mm == (0.15, 0.15)


@pytest.mark.parametrize("preview", ["kretz", "frames", "lost"])
def test_a_volume_from_slicerheart_keeps_its_spacing(scene, tmp_path, preview):
    dataset = dicom(SMALL, FrameTime=33) if preview == "frames" else dicom(HEAD.pixels, 0.1)
    if preview == "kretz":
        dataset.private_block(0x7FE1, "KRETZ_US", create=True).add_new(1, "OB", b"KRETZFILE 1.0   ")
    node, path = add(scene, SMALL, uid="1"), str(save(tmp_path / "a.dcm", dataset))
    node.SetSpacing(0.667, 0.667, 0.5)
    source = Source(scene, node, lambda _: None if preview == "lost" else path)
    cut = source.volume().cut(Plane.from_normal((-5, -5, 1), (1, 0, 1)))
    assert source.is_volume and cut.image.calibration.scale().size_mm == pytest.approx((0.5, 0.5))
    assert (source.scan_date is None) == (preview == "lost")


def test_a_calibration_transform_scales_only_what_has_no_scale(scene):
    node = add(scene, HEAD.pixels)
    scaled_by_transform(scene, node, (MM, MM, 1))
    result = working_on(scene, node).measure()
    assert result.hc_mm == pytest.approx(175, rel=0.01) and result.scale_source == "calibration transform"
    scaled = add(scene, HEAD.pixels, MM)
    scaled_by_transform(scene, scaled, (2, 2, 2))
    assert Source(scene, scaled).calibration.scale().size_mm == (MM, MM)
    solid = add(scene, SMALL)
    scaled_by_transform(scene, solid, (0.4, 0.5, 0.7))
    assert Source(scene, solid).volume().voxel_mm == pytest.approx((0.4, 0.5, 0.7))


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("is_color", [False, True])
def test_a_sequence_that_slicer_saved_has_its_own_frames(scene, tmp_path, count, is_color):
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    for k, frame in enumerate(SMALL[:count, None]):
        node = slicer.vtkMRMLVectorVolumeNode() if is_color else slicer.vtkMRMLScalarVolumeNode()
        values = np.stack([frame] * 3, axis=-1) if is_color else frame
        sequence.SetDataNodeAtValue(nodes.fill_volume(node, values, np.diag([-0.2, -0.2, 1, 1])), str(k))
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    storage.SetFileName(str(tmp_path / "a.seq.nrrd"))
    assert storage.WriteData(sequence)
    source = Source(scene, loading.add_to_scene(scene, loading.decode(tmp_path / "a.seq.nrrd")))
    assert np.array_equal([image.pixels for image in source.frames()], SMALL[:count])
    assert widths_mm(source) == pytest.approx([0.2] * count)


def test_dates_that_a_file_marks_as_altered_are_not_used_and_no_patient_is_saved(scene, tmp_path):
    altered = dicom(SMALL[0], 0.2, LongitudinalTemporalInformationModified="MODIFIED")
    source = Source(scene, add_data(scene, save(tmp_path / "a.dcm", altered)))
    assert source.scan_date is None and source.origin.exam.date_doubt and source.origin.exam.patient is None
