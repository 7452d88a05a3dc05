"""Trains the femur network."""

import math
from functools import partial

import numpy as np

from fetalus.arrays import Network, Record
from fetalus.datasets.growth import GrowthCase
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.measurements.femur.crops import CROP_SIZE
from fetalus.measurements.femur.detect import candidates
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.femur import femur_phantom
from fetalus.training.femur.network import FemurNetwork, femur_loss
from fetalus.training.femur.samples import FemurSamples, Picture
from fetalus.training.growth import SIMULATED_SIZE, GrowthRecipe, generated_others, generated_seeds, grouped
from fetalus.training.plan import Plan
from fetalus.training.recipe import Lessons

_SHARES = {
    "labelled": 0.5,
    "labelled elsewhere": 0.09,
    "simulated": 0.09,
    "Fetal thorax": 0.06,
    "Fetal abdomen": 0.07,
    "Fetal brain": 0.06,
    "HC18": 0.03,
    "Sagittal": 0.05,
    "Maternal cervix": 0.01,
    "generated": 0.04,
}
_MODEL_LABELS_BIAS = 0.006  # against clinicians, on 93 images


class FemurRecipe(GrowthRecipe):
    task = "fl"
    crop_size = CROP_SIZE
    own_layers = ("classifier.", "to_maps.")
    first_card: Record = {
        "view_logit": 1.0,
        "clear_logit": 2.5,
        "largest_hidden": 0.5,
        "largest_spread": 0.06,
        "per_spread": 2.4,
    }

    def network(self) -> FemurNetwork:
        return FemurNetwork()

    def lessons(self, training: list[GrowthCase], validation: list[GrowthCase], plan: Plan) -> Lessons:
        groups, rng = grouped(training, _real_picture), np.random.default_rng(0)
        trunks = (abdomen_phantom(seed, size=SIMULATED_SIZE).pixels for seed in generated_seeds(plan)[::5])
        groups["generated"] = [Picture(Pyramid(pixels)) for pixels in (*generated_others(plan, rng), *trunks)]
        thighs = (
            femur_phantom(seed, 33, SIMULATED_SIZE, rng.normal(0, 22), rng.uniform(0.4, 1.3))
            for seed in generated_seeds(plan)
        )
        groups["simulated"] = [Picture(Pyramid(thigh.pixels), np.array(thigh.ends_px), True) for thigh in thighs]
        return Lessons(FemurSamples(groups, _SHARES).draw, femur_loss, score=partial(self.error_text, validation))

    def miss(self, network: Network, pyramid: Pyramid, case: GrowthCase) -> tuple[float, float] | None:
        seen = next(candidates(network, pyramid, whole_crop(pyramid.size, CROP_SIZE)), None)
        return (abs(math.dist(*case.shape) / math.dist(*seen.ends_px) - 1), seen.spread) if seen else None

    def interval(self, per_spread: float, is_model_labelled: bool) -> Record:
        return {"per_spread": per_spread}


def _real_picture(case: GrowthCase) -> Picture:
    if not case.shape:
        return Picture(Pyramid(case.pixels()))
    middle = np.mean(case.shape, axis=0)
    ends_px = middle + (case.shape - middle) / (1 + _MODEL_LABELS_BIAS * case.is_model_labelled)
    return Picture(Pyramid(case.pixels()), ends_px, case.verdicts.get("ends_clear"), 0.5 if case.is_doubtful else 1)
