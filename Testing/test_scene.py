"""The scene layer on real MRML, from slicer-core."""

import math
from datetime import date

import numpy as np
import pytest
import vtk
from makers import ROOT, abdomen, dicom, fetus, head, region, save
from scipy.spatial.transform import Rotation

from fetalus import InputError
from fetalus.growth.dating import Pregnancy
from fetalus.images.headers import write_volume
from fetalus.images.masks import read_structures
from fetalus.measurements.crl.criteria import CRITERION_NAMES
from fetalus.measurements.crl.structures import PALATE, STRUCTURES
from fetalus.measuring import Job, measure_file
from fetalus.phantoms.head_volume import head_volume_phantom
from fetalus.scene import loading, nodes
from fetalus.scene.exam_table import ExamTable
from fetalus.scene.plots import plot_growth
from fetalus.scene.segments import read_segments
from fetalus.scene.slices import look_at
from fetalus.scene.workspace import Workspace

HEAD = head(4)


def add(scene, pixels, spacing=1.0, file=None, uid=None):
    node = scene.AddNewNodeByClass(
        "vtkMRMLVectorVolumeNode" if pixels.shape[-1] == 3 else "vtkMRMLScalarVolumeNode", "scan"
    )
    nodes.fill_volume(node, pixels[None] if pixels.shape[0] == 540 else pixels, np.diag([-spacing, -spacing, 1, 1]))
    if file:
        node.AddDefaultStorageNode(str(file))
    if uid:
        node.SetAttribute("DICOM.instanceUIDs", uid)
    return node


def working_on(scene, node, task="hc", files=None):
    workspace = Workspace(scene, task, (files or {}).get)
    workspace.select(node)
    return workspace


def pull(markup, index, offset):
    markup.node.SetNthControlPointPosition(index, *(markup.points[index] + offset))


def transform(scene, node, rotation_vector):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(rotation_vector).as_matrix(), (30, -20, 55)
    parent = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(nodes.to_matrix(matrix))
    node.SetAndObserveTransformNodeID(parent.GetID())
    return matrix


def test_dicom_gives_the_command_lines_number_whatever_slicers_spacing(scene, tmp_path):
    pixels = np.repeat(HEAD.pixels[..., None], 3, axis=2)
    path = save(
        tmp_path / "a.dcm", dicom(pixels, regions=[region((0, 0, 799, 539), HEAD.pixel_size_mm)], photometric="RGB")
    )
    node = add(scene, pixels, 1.0, uid="1.2")
    changed_at = node.GetImageData().GetMTime()
    result, expected = working_on(scene, node, files={"1.2": str(path)}).measure(), measure_file(path, Job("hc")).result
    assert (result.hc_mm, result.due_date, result.scale_source) == (
        expected.hc_mm,
        expected.due_date,
        "DICOM ultrasound region",
    )
    assert node.GetSpacing() == (1, 1, 1) and node.GetImageData().GetMTime() == changed_at


@pytest.mark.parametrize(
    "origin", [{}, {"spacing": 0.21, "file": "a.jpg"}, {"spacing": 0.21, "uid": "lost"}, {"spacing": 25.4 / 96}]
)
def test_an_untrusted_spacing_gives_pixels_until_a_scale_is_set(scene, origin):
    workspace = working_on(scene, add(scene, HEAD.pixels, **origin))
    assert workspace.measure().status == "unscaled"
    ruler = workspace.cut.to_ras(np.array([(780, 20), (780, 520)]))
    workspace.set_scale(workspace.source.size_from_ruler(ruler, 500 * HEAD.pixel_size_mm))
    assert workspace.result.hc_mm == pytest.approx(175, rel=0.01)
    assert not workspace.editors.shape.long_axis.node.GetDisplayNode().GetPropertiesLabelVisibility()
    workspace.select(add(scene, HEAD.pixels))
    assert workspace.result is None and workspace.measure().status == "unscaled"


def test_the_curve_lies_on_the_skull_under_a_transform(scene):
    node = add(scene, HEAD.pixels, HEAD.pixel_size_mm)
    to_world = transform(scene, node, (0.3, 0.5, -0.2))
    workspace = working_on(scene, node)
    workspace.measure()
    curve = workspace.editors.shape.curve.node
    world = np.array([(*curve.GetNthControlPointPositionWorld(n), 1) for n in range(curve.GetNumberOfControlPoints())])
    ijk = world @ np.linalg.inv(to_world @ workspace.source.ijk_to_ras).T
    assert np.abs(HEAD.ellipse_px.signed_distance(ijk[:, :2])).max() < 4 and np.abs(ijk[:, 2]).max() < 1e-6


def test_dragging_keeps_an_ellipse_and_reset_undoes_it(scene):
    workspace = working_on(scene, add(scene, HEAD.pixels, HEAD.pixel_size_mm))
    automatic, editors = workspace.measure(), workspace.editors
    pull(editors.shape.long_axis, 0, (6, 9, 0))
    result = workspace.result
    assert (
        result.corrected
        and result.ofd_mm == pytest.approx(math.dist(*editors.shape.long_axis.points))
        and result.bpd_mm == pytest.approx(automatic.bpd_mm)
    )
    assert np.diff(editors.shape.long_axis.points, axis=0)[0] @ np.diff(editors.shape.short_axis.points, axis=0)[
        0
    ] == pytest.approx(0, abs=1e-6)
    assert editors.shape.curve.node.GetCurveLengthWorld() == pytest.approx(result.hc_mm, rel=1e-3)
    pull(editors.shape.grip, 0, (-3, 0, 0))
    assert workspace.result.ellipse_px.cx - result.ellipse_px.cx == pytest.approx(3 / HEAD.pixel_size_mm)
    assert workspace.measure().corrected
    workspace.reset()
    assert workspace.result == automatic


def test_an_ellipse_is_placed_by_hand_after_a_refusal(scene):
    workspace = working_on(scene, add(scene, abdomen(2), 0.2))
    assert workspace.measure().status == "refused"
    workspace.editors.shape.start_placing(workspace.start_by_hand(), workspace.source.node)
    for x in (-50, -110):
        workspace.editors.shape.long_axis.node.AddControlPoint(vtk.vtkVector3d(x, -55, 0))
    assert (workspace.result.ofd_mm, workspace.result.bpd_mm) == pytest.approx((60, 48))


def test_editing_the_segmentation_audits_again(scene):
    workspace = working_on(scene, add(scene, fetus().pixels, fetus().pixel_size_mm), "crl")
    assert workspace.measure().score == 7
    node = workspace.editors.mask.segmentation
    assert np.array_equal(
        read_segments(node, workspace.cut, workspace.source.node, STRUCTURES), workspace.measured.labels
    )
    for criterion in CRITERION_NAMES:
        workspace.editors.show_evidence(criterion)
        assert bool(workspace.editors.evidence.markups[0].node.GetDisplayVisibility()) == (criterion != "palate")
    node.GetSegmentation().ClearSegment("palate")
    assert workspace.result.corrected and not workspace.result.criteria["palate"].passed
    workspace.reset()
    assert (
        workspace.result.score == 7
        and (read_segments(node, workspace.cut, workspace.source.node, STRUCTURES) == PALATE).any()
    )


def test_an_automatic_crl_is_dated_and_unreviewed_until_accepted(scene):
    workspace = working_on(scene, add(scene, fetus().pixels, fetus().pixel_size_mm), "crl")
    workspace.exam.pregnancy = Pregnancy(scan_date=date(2026, 3, 1))
    assert workspace.measure().due_date.startswith("2026-09") and not workspace.result.reviewed
    workspace.accept()
    assert workspace.result.due_date.startswith("2026-09") and workspace.result.reviewed
    assert plot_growth(scene, workspace.result, "crl").GetNumberOfPlotSeriesNodes() == 4
    workspace.editors.mask.segmentation.GetSegmentation().ClearSegment("palate")
    assert not workspace.is_accepted


def test_the_exam_averages_each_fetus_on_its_own(scene):
    workspace, sizes_mm = Workspace(scene, "hc"), []
    for phantom, name in (
        (head(3, 170), "A"),
        (head(4, 180), "A"),
        (head(5, 150), "B"),
        (head(7, 200, nod_deg=33), "A"),
    ):
        workspace.select(add(scene, phantom.pixels, phantom.pixel_size_mm))
        sizes_mm.append(workspace.measure().hc_mm)
        workspace.accept(name)
        workspace.accept(name)
    table = workspace.exam.table
    cells = [[table.GetCellText(row, column) for column in range(3)] for row in range(table.GetNumberOfRows())]
    assert len(cells) == 5 and cells[3] == ["A", "HC, mean of 2", f"{np.mean(sizes_mm[:2]):.1f}"] and cells[4][0] == "B"
    assert f"Fetus B, HC: {sizes_mm[2]:.1f} mm" in workspace.exam.as_text()


def test_another_study_clears_the_dates_and_the_first_keeps_its_own(scene, tmp_path):
    files = {uid: str(save(tmp_path / uid, dicom(HEAD.pixels, HEAD.pixel_size_mm))) for uid in "12"}
    first, second = (add(scene, HEAD.pixels, uid=uid) for uid in "12")
    workspace = working_on(scene, first, files=files)
    workspace.exam.pregnancy = Pregnancy(lmp=date(2025, 10, 12))
    assert workspace.measure().lmp_age_days == 140
    workspace.accept()
    workspace.select(second)
    assert workspace.measure().lmp_age_days is None and workspace.exam.accepted == []
    workspace.select(first)
    assert workspace.result.lmp_age_days == 140 and workspace.is_accepted
    assert ExamTable.start(scene).pregnancy.lmp is None


def test_corrections_stay_with_their_frame(scene, tmp_path):
    path = save(tmp_path / "a.dcm", dicom(np.stack([HEAD.pixels, head(3).pixels, abdomen(1)]), HEAD.pixel_size_mm))
    workspace = working_on(scene, loading.add_to_scene(scene, loading.decode(path)))
    workspace.measure()
    pull(workspace.editors.shape.long_axis, 0, (4, 0, 0))
    corrected = workspace.result
    workspace.source.browser.SetSelectedItemNumber(1)
    workspace.refresh()
    assert workspace.result is None and not workspace.editors.shape.curve.node.GetDisplayVisibility()
    assert (workspace.measure(is_live=True).frame, workspace.result.corrected) == (1, False)
    workspace.source.browser.SetSelectedItemNumber(0)
    assert workspace.measure(is_live=True) == corrected and len(list(workspace.source.frames())) == 3


def test_a_loop_that_slicer_stacked_is_no_volume(scene, tmp_path):
    frames = np.stack([abdomen(1), HEAD.pixels])
    workspace = working_on(scene, add(scene, frames, file=save(tmp_path / "a.dcm", dicom(frames, HEAD.pixel_size_mm))))
    workspace.plane_node = scene.AddNewNodeByClass("vtkMRMLSliceNode")
    look_at(workspace.plane_node, workspace.source.frame(1), workspace.source.node)
    assert (
        not workspace.source.is_volume
        and workspace.measure().frame == 1
        and workspace.result.hc_mm == pytest.approx(175, rel=0.01)
    )


@pytest.mark.parametrize("kind", ["vtkMRMLSliceNode", "vtkMRMLMarkupsPlaneNode"])
def test_a_volume_is_measured_in_the_plane_on_display(scene, kind):
    phantom = head_volume_phantom(1, 200, voxels=150)
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    nodes.fill_volume(
        node, np.ascontiguousarray(phantom.volume.voxels[::2]), phantom.volume.ijk_to_ras @ np.diag([1, 1, 2, 1])
    )
    to_world = transform(scene, node, (0.4, -0.7, 0.2))
    origin, normal = (to_world @ (*phantom.plane.origin_ras, 1))[:3], to_world[:3, :3] @ phantom.plane.normal_ras
    workspace = working_on(scene, node)
    workspace.plane_node = scene.AddNewNodeByClass(kind)
    if kind == "vtkMRMLSliceNode":
        look_at(workspace.plane_node, phantom.volume.cut(phantom.plane), node)
    else:
        workspace.plane_node.SetCenterWorld(origin)
        workspace.plane_node.SetNormalWorld(normal)
    assert workspace.measure().hc_mm == pytest.approx(200, rel=0.02)
    curve = workspace.editors.shape.curve.node
    offsets = (
        np.array([curve.GetNthControlPointPositionWorld(n) for n in range(curve.GetNumberOfControlPoints())]) - origin
    )
    assert np.abs(offsets @ normal).max() < 1e-3 and np.linalg.norm(offsets.mean(axis=0)) < 1


@pytest.mark.parametrize("task", ["hc", "crl"])
def test_a_saved_scene_opens_with_its_corrections_scale_and_exam(scene, new_scene, tmp_path, task):
    phantom = HEAD if task == "hc" else fetus()
    workspace = working_on(scene, add(scene, phantom.pixels, 0.21, file=tmp_path / "gone.jpg"), task)
    workspace.set_scale((phantom.pixel_size_mm,) * 2)
    workspace.exam.pregnancy = Pregnancy(scan_date=date(2026, 3, 1), lmp=date(2025, 11, 1))
    workspace.measure()
    pull(workspace.editors.shape.long_axis if task == "hc" else workspace.editors.shape.line, 0, (1, 0, 0))
    workspace.accept("B")
    assert scene.WriteToMRB(str(tmp_path / "a.mrb"))
    other = new_scene()
    assert other.ReadFromMRB(str(tmp_path / "a.mrb"))
    reopened = working_on(other, nodes.scans_in(other)[0], task)
    assert (
        reopened.result == workspace.result
        and reopened.result.corrected
        and reopened.exam.as_text() == workspace.exam.as_text()
    )
    reopened.set_scale(None)
    assert reopened.result.status == "unscaled"


def test_exported_markups_and_segmentation_open_onto_the_image(scene, tmp_path, records):
    path = save(tmp_path / "a.dcm", dicom(fetus().pixels, fetus().pixel_size_mm))
    (record,) = records("crl", path, "--out", tmp_path)
    workspace = working_on(scene, add(scene, fetus().pixels, fetus().pixel_size_mm, file=path), "crl")
    workspace.measure()
    for kind, ending in (("MarkupsLine", "mrk.json"), ("Segmentation", "seg.nrrd")):
        node = scene.AddNewNodeByClass(f"vtkMRML{kind}Node")
        node.AddDefaultStorageNode(str(tmp_path / f"a.crl.{ending}"))
        assert node.GetStorageNode().ReadData(node)
        if kind == "Segmentation":
            assert np.array_equal(
                read_segments(node, workspace.cut, workspace.source.node, STRUCTURES), workspace.measured.labels
            )
        else:
            assert workspace.cut.to_pixels(np.array(node.GetNthControlPointPosition(0))) == pytest.approx(
                record["crown_px"]
            )


@pytest.mark.parametrize("is_cropped", [False, True])
def test_a_segmentation_that_slicer_saved_is_read_as_a_mask(scene, tmp_path, is_cropped):
    workspace = working_on(scene, add(scene, fetus().pixels), "crl")
    workspace.measure()
    node = workspace.editors.mask.segmentation
    node.AddDefaultStorageNode(str(tmp_path / "a.seg.nrrd"))
    node.GetStorageNode().SetCropToMinimumExtent(is_cropped)
    assert node.GetStorageNode().WriteData(node)
    write_volume(workspace.measured.labels[None], np.eye(4), tmp_path / "a.nii.gz")
    for name in ("a.seg.nrrd", "a.nii.gz"):
        assert np.array_equal(read_structures(tmp_path / name, (800, 540), STRUCTURES), workspace.measured.labels)


def test_a_scene_of_format_2_opens(scene):
    assert scene.ReadFromMRB(str(ROOT / "Testing/formats/2/scene.mrb"))
    expected = (("hc", 140.08, "cavum"), ("crl", 62.39, "palate"))
    for volume, (task, size_mm, overridden) in zip(nodes.scans_in(scene), expected, strict=True):
        workspace = working_on(scene, volume, task)
        assert workspace.result.size_mm == pytest.approx(size_mm, abs=0.01) and workspace.is_accepted
        assert workspace.result.criteria[overridden].overridden and len(workspace.measured.rivals) == (task == "hc")


def test_a_scene_of_format_1_opens(scene):
    assert scene.ReadFromMRB(str(ROOT / "Testing/formats/1/scene.mrb"))
    for volume, task, size_mm in zip(nodes.scans_in(scene), ("hc", "crl"), (60 * math.pi, 60), strict=True):
        workspace = working_on(scene, volume, task)
        assert (
            workspace.result.size_mm == pytest.approx(size_mm) and workspace.is_accepted and workspace.result.corrected
        )
    assert workspace.exam.pregnancy.lmp == date(2025, 12, 1) and workspace.measured.labels.max() == 4
    workspace.source.state.SetAttribute("FetalUltrasound.format", "3")
    with pytest.raises(InputError, match="newer version"):
        workspace.refresh()
