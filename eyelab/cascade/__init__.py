"""Niu et al.'s 2D cascaded AdaBoost eye locator, a file for each step of the paper.

haar -> boosting -> cascade, negatives (the first dimension) -> cascade_2d (the second, section
2.1) -> localisation, fusion (2.2). `locator` joins these steps, and `training` is its `fit`.
`baselines` holds the paper's comparisons, and `recipes` its settings.

These serve them: `search`, `windows`, `scan`, `views` and `eye_samples`. `migration` opens old
model files. All that is ours is in `additions`, and `face_training` trains our Haar face finder.
"""
