"""Niu et al.'s 2D cascaded AdaBoost eye locator, a file for each step of the paper.

haar, windows, scan, search (the features) -> boosting -> cascade, negatives (the first
dimension) -> cascade_2d, eye_samples (the second, section 2.1) -> fusion (2.2) -> locator.
`baselines` holds the paper's comparisons. The paper assumes a face detector, so `pyramid`,
`face_finder` and `face_training` are ours, and so is the `refiner`.
"""
