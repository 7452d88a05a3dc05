"""`fetalus demo`."""

from argparse import Namespace

from fetalus import NOTICE
from fetalus.batch.pool import InThisProcess
from fetalus.batch.run import Batch, Options
from fetalus.cli.measure import in_detail
from fetalus.measuring import Job
from fetalus.phantoms.samples import abdomen_sample, fetus_sample, head_sample


def run(arguments: Namespace) -> int:
    folder = arguments.out / "samples"
    folder.mkdir(parents=True, exist_ok=True)
    for sample in (head_sample(), fetus_sample(), abdomen_sample()):
        path = folder / f"{sample.name}.nrrd"
        if not path.exists():
            sample.save(path)
        out = arguments.out / sample.name
        (result,) = Batch([path], Job(sample.task), Options(out=out), InThisProcess())
        truth = f"{sample.true_mm:.1f} mm" if sample.true_mm else "none: an abdomen gets no HC"
        print(
            in_detail(result),
            f"  {'True size':24}{truth}",
            f"  {'Picture':24}{out / sample.name}.{sample.task}.png",
            "",
            sep="\n",
        )
    print(f"These scans are simulated. Each picture has a report.html beside it.\n{NOTICE}")
    return 0
