"""`fetalus exam`."""

import json
import sys
from argparse import Namespace

from fetalus import NOTICE
from fetalus.batch.exams import EXAMS_TABLE_NAME, ExamBatch
from fetalus.cli.batches import options_of, with_progress
from fetalus.cli.values import pregnancy_of, printable
from fetalus.exams.exam import Exam
from fetalus.reports import exam_wording


def run(arguments: Namespace) -> int:
    batch = ExamBatch(arguments.paths, pregnancy_of(arguments), options_of(arguments))
    statuses = {result.status for result in with_progress(batch, len(batch.inputs))[0]}
    for exam in (exam for history in batch.histories for exam in history.exams):
        print(json.dumps(exam.to_record()) if arguments.json else in_detail(exam))
    for result in batch.unread:
        print(printable(f"{result.file}: {result.reason}"), file=sys.stderr)
    if not arguments.json:
        written = arguments.out and f"Wrote {printable(arguments.out / 'report.html')} and {EXAMS_TABLE_NAME}."
        print(*filter(None, [written, NOTICE]), sep="\n")
    return int("error" in statuses)


def in_detail(exam: Exam) -> str:
    lines = [f"{label:24}{text}" for label, text in exam_wording.date_rows(exam)]
    lines += (row.line() for row in exam_wording.size_rows(exam.biometry))
    lines += [*filter(None, [exam_wording.centile_basis(exam.biometry)]), *exam_wording.remarks(exam)]
    used = ((exam_wording.short_name(image), exam_wording.shortcomings(image)) for image in exam.used_images)
    lines += [f"{name}: {text}" for name, text in used if text]
    lines += [f"Not used. {line}" for line in exam_wording.left_out(exam)]
    title = f"{exam_wording.title(exam)}. {exam_wording.review_text(exam)}"
    return "\n".join(map(printable, [title, *(f"  {line}" for line in lines), ""]))
