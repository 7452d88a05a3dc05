"""One image: find the geometry, lay corrections over it, and assess it."""

from dataclasses import replace

from fetalus.crl.biometry import assess_crl
from fetalus.crl.finding import CrlCorrection, CrlFinding
from fetalus.crl.neural import load_crl_model, outline_fetus
from fetalus.growth.dating import Pregnancy
from fetalus.head import biometry as head
from fetalus.head.neural import find_head, load_head_model, tolerance_of
from fetalus.images.masks import read_structures
from fetalus.images.scan import Image
from fetalus.measuring.job import Correction, Finding, Job, Measured
from fetalus.result import Result, Task, Tolerance


def measure_image(image: Image, job: Job, correction: Correction | None = None) -> Measured:
    correction = correction or Correction()
    if job.mask and correction.labels is None:
        correction = replace(correction, labels=read_structures(job.mask, image.size))
    return assess(image, find(image, job), job.pregnancy, correction)


def model_version(job: Job) -> str:
    """Loads the job's models, so that a wrong one is refused before any work is done."""
    if job.task == "crl":
        return load_crl_model(job.model, job.threads).version
    if job.method == "neural":
        return load_head_model(job.model, job.threads).version
    from fetalus.classic.hough import require_itk
    from fetalus.classic.method import load_system

    require_itk()
    return load_system(job.method, job.model, job.threads).version


def find(image: Image, job: Job) -> Finding:
    if job.task == "crl":
        fetus = outline_fetus(image, load_crl_model(job.model, job.threads))
        # A mask file is compared with the network's outline, which tells what its maker vouches for.
        result = replace(fetus.result, method="manual", model_version=None) if job.mask else fetus.result
        return Finding(result, fetus.tolerance, fetus.labels, fetus.has_landmarks)
    model = load_head_model(job.for_scoring().model, job.threads)
    by_network = find_head(image, model)
    if job.method == "neural":
        return Finding(by_network, tolerance_of(by_network, image, model))
    from fetalus.classic.method import find_classic, load_system

    system = load_system(job.method, job.model, job.threads)
    result, steps = find_classic(image, system, by_network)
    return Finding(result, system.tolerance, steps=steps)


def nothing_found(task: Task) -> Finding:
    """The start of a measurement that is made by hand."""
    return Finding(Result(task=task, status="refused", reason="Not measured yet.", method="manual"), Tolerance(0, 0))


def assess(image: Image, finding: Finding, pregnancy: Pregnancy, correction: Correction | None = None) -> Measured:
    """No network outlines anything here, so this can follow a drag."""
    correction = correction or Correction()
    found, tolerance = finding.result, finding.tolerance
    if found.task == "crl":
        fetus = CrlFinding(found, tolerance, finding.labels, finding.ends_seen)
        changes = CrlCorrection(correction.labels, correction.ends_px, correction.overrides)
        labels = finding.labels if correction.labels is None else correction.labels
        return Measured(assess_crl(image, fetus, changes, pregnancy), image, finding, labels)
    if correction.ellipse_px:
        found = replace(found, status="unscaled", reason=None, pixel_size_mm=None, scale_source=None)
        tolerance = head.BY_HAND
    if found.status == "refused":
        return Measured(found, image, finding)
    found = replace(found, corrected=bool(correction), reviewed=bool(correction))
    found = replace(found, ellipse_px=correction.ellipse_px or found.ellipse_px, plane=correction.plane or found.plane)
    return Measured(head.assess_head(image, found, tolerance, pregnancy), image, finding)
