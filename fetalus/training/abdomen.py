"""Trains the abdomen network."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from fetalus.arrays import Network, Record
from fetalus.datasets.folds import View
from fetalus.datasets.growth import GrowthCase
from fetalus.images.crops import Pyramid, whole_crop
from fetalus.measurements.abdomen.neural import LAYOUT
from fetalus.measurements.ellipses.crops import CROP_SIZE
from fetalus.measurements.ellipses.detect import candidates
from fetalus.phantoms.abdomen import abdomen_phantom
from fetalus.phantoms.femur import femur_phantom
from fetalus.phantoms.scanner import Rng
from fetalus.training.ellipses.network import EllipseNetwork, ellipse_loss
from fetalus.training.ellipses.pictures import Picture
from fetalus.training.ellipses.samples import EllipseSamples
from fetalus.training.growth import SIMULATED_SIZE, GrowthRecipe, generated_others, generated_seeds, grouped
from fetalus.training.plan import Plan
from fetalus.training.recipe import Lessons

_SHARES = {
    "labelled": 0.45,
    "labelled elsewhere": 0.08,
    "simulated": 0.08,
    "Fetal thorax": 0.15,
    "Fetal brain": 0.07,
    "HC18": 0.055,
    "Fetal femur": 0.03,
    "Sagittal": 0.025,
    "Maternal cervix": 0.02,
    "generated": 0.04,
}
_MODEL_LABELS_BIAS = -0.004  # against clinicians, on 251 images
_FOR_CLINICIANS = 0.04  # added to the interval: they differ from those labels by 1.9% in the median


class AbdomenRecipe(GrowthRecipe):
    task = "ac"
    crop_size = CROP_SIZE
    takes_any_size = True
    own_layers = ("classifier.", "checklist.classifier.")
    first_card: Record = {
        "view_logit": 0.5,
        "nonstandard_logit": 2.0,
        "hidden": {"largest_share": 0.3, "error_per_share": 0.25},
        "signs": {
            "stomach": {"stomach": 0.5, "stomach_peak": 0.5, "bias": -1.0},
            "vein": {"vein": 0.5, "vein_peak": 0.5, "bias": -0.2},
        },
        "tolerance": {"floor_mm": 0.0, "share": 0.063},
    }

    def network(self) -> EllipseNetwork:
        return EllipseNetwork(LAYOUT)

    def lessons(self, training: list[GrowthCase], validation: list[GrowthCase], plan: Plan) -> Lessons:
        groups, rng = grouped(training, _real_picture), np.random.default_rng(0)
        thighs = (femur_phantom(seed, size=SIMULATED_SIZE).pixels for seed in generated_seeds(plan)[::8])
        groups["generated"] = [Picture(Pyramid(pixels), "other") for pixels in (*generated_others(plan, rng), *thighs)]
        groups["simulated"] = [_simulated_picture(seed, rng) for seed in generated_seeds(plan)]
        samples = EllipseSamples(groups, _SHARES, LAYOUT, is_small_set=True)
        label_at = (0.05, 0.3) if plan.is_transfer or plan.start is None else (0.0,)
        return Lessons(samples.draw, ellipse_loss, samples.propose, label_at, partial(self.error_text, validation))

    def miss(self, network: Network, pyramid: Pyramid, case: GrowthCase) -> tuple[float, float] | None:
        seen = next(candidates(network, pyramid, whole_crop(pyramid.size, CROP_SIZE), least_looks=2), None)
        return (abs(case.shape.perimeter / seen.ellipse_px.perimeter - 1), 1.0) if seen else None

    def interval(self, per_spread: float, is_model_labelled: bool) -> Record:
        return {"tolerance": {"floor_mm": 0.0, "share": math.hypot(per_spread, _FOR_CLINICIANS * is_model_labelled)}}


def _real_picture(case: GrowthCase) -> Picture:
    skin, growth = case.shape, 1 / (1 + _MODEL_LABELS_BIAS * case.is_model_labelled)
    skin = skin and replace(skin, a=skin.a * growth, b=skin.b * growth)
    return Picture(Pyramid(case.pixels()), case.view, skin, signs=case.verdicts, weight=0.5 if case.is_doubtful else 1)


def _simulated_picture(seed: int, rng: Rng) -> Picture:
    level = rng.choice(["standard", "kidneys", "heart"], p=(0.62, 0.23, 0.15))
    phantom = abdomen_phantom(
        seed, 150, SIMULATED_SIZE, level, rng.random() < 0.75, rng.random() < 0.7, rng.uniform(0.68, 1)
    )
    if level == "heart":
        return Picture(Pyramid(phantom.pixels), "other")
    points = {"stomach": phantom.stomach_px, "vein": phantom.vein_px}
    signs = {name: point is not None for name, point in points.items()}
    view: View = "nonstandard" if level == "kidneys" else "standard" if any(signs.values()) else "unjudged"
    return Picture(Pyramid(phantom.pixels), view, phantom.ellipse_px, signs=signs, points=points)
