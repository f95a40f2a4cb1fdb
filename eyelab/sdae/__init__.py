"""Tang et al.'s label-map eye detector, a file for each step of the paper.

Preparing the data (section 3.1): `label_maps`, `patches`, `examples`.
Training (3.2): `noise`, `dae`, `sparsity`, `pretraining`, `stack`, `fine_tuning`.
From the map to boxes (3.3): `projection`.

`detector` joins these steps, `training` is its `fit`, and `recipes` has the paper's settings. What
we added to the paper is in `additions`, `scale_search`, `checker`, `box_scale` and `compression`.
"""
