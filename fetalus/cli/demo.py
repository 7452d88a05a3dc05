"""`fetalus demo`."""

from argparse import Namespace
from collections import defaultdict

from pydicom.uid import generate_uid

from fetalus import NOTICE
from fetalus.batch.exams import ExamBatch
from fetalus.batch.pool import InThisProcess
from fetalus.batch.run import Options
from fetalus.cli.exam import in_detail
from fetalus.growth.dating import Pregnancy
from fetalus.phantoms.dicom_files import save_dicom
from fetalus.phantoms.pregnancy import simulated_pregnancy


def run(arguments: Namespace) -> int:
    folder, paths, truths = arguments.out / "samples", [], defaultdict(list)
    folder.mkdir(parents=True, exist_ok=True)
    for number, (day, sample) in enumerate(simulated_pregnancy(), start=1):
        paths.append(path := folder / f"IM{number}.dcm")
        truths[day.isoformat()].append(f"{sample.task.upper()} {sample.true_mm:.1f} mm")
        if not path.exists():
            study = {"StudyDate": f"{day:%Y%m%d}", "StudyInstanceUID": generate_uid(entropy_srcs=[f"fetalus {day}"])}
            save_dicom(path, sample.pixels, sample.pixel_size_mm, PatientName="Simulated", PatientID="SIM-1", **study)
    batch = ExamBatch(paths, Pregnancy(), Options(out=arguments.out), InThisProcess())
    for history in batch.run():
        for exam in history.exams:
            print(f"{in_detail(exam)}  {'True sizes':24}{', '.join(truths[exam.dating.scan_date or ''])}\n")
    print(f"These scans are simulated. Open {arguments.out / 'pregnancy-1.html'} for their report.\n{NOTICE}")
    return 0
