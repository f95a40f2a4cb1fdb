"""The exercises of lessons 01 to 05, with a file for each lesson."""

from eyelab.checks.sdae.boxes import box_iou, f1_from_counts, mask_box
from eyelab.checks.sdae.dae import decoder_gradient, mean_noise
from eyelab.checks.sdae.fine_tuning import (
    confirm_after_training,
    count_parameters,
    weighted_cross_entropy,
)
from eyelab.checks.sdae.label_maps import count_positions, mirror_box, response_from_box
from eyelab.checks.sdae.sparsity import active_counts, squared_sparsity

__all__ = [
    "active_counts",
    "box_iou",
    "confirm_after_training",
    "count_parameters",
    "count_positions",
    "decoder_gradient",
    "f1_from_counts",
    "mask_box",
    "mean_noise",
    "mirror_box",
    "response_from_box",
    "squared_sparsity",
    "weighted_cross_entropy",
]
