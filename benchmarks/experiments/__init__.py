"""The papers' experiments, which papers.py runs, and the baselines that they need.

An experiment is a module with a `METHOD` in words, a list of `JOBS`, `measure(**job)`, which
yields that job's rows, and `tables(results)`, which sums them up for printing. Some also
have `picture(results)`.
"""

import sys
from pathlib import Path

NAMES = (
    "tang_table_1",
    "tang_pretraining",
    "tang_figure_5",
    "tang_figure_6",
    "niu_table_1",
    "niu_methods",
    "niu_pose_and_light",
    "subgroups",
)
SEEDS = (0, 1, 2)
ROOT = Path(__file__).parents[2]

sys.path.append(str(ROOT / "data_scripts"))  # for the faces that the shipped models learn from
