"""B: one PyTorch pass of the 31 M parameter U-Net that open HC18 projects use, at 256 x 192."""

import statistics
import time

import torch
from monai.networks.nets import BasicUNet

from fetalus.inference import core_count


def baseline_seconds() -> float:
    torch.set_num_threads(core_count())
    network = BasicUNet(2, 1, 1, (64, 128, 256, 512, 1024, 64), act="relu", norm="batch").eval()
    image, times = torch.rand(1, 1, 192, 256), []
    with torch.inference_mode():
        for _ in range(12):
            start = time.perf_counter()
            network(image)
            times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


if __name__ == "__main__":
    print(baseline_seconds())
