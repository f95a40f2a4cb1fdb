"""Niu et al.'s 2D cascaded AdaBoost eye locator, a file for each step of the paper.

haar, windows, scan, search (the features) -> boosting -> cascade, negatives (the first
dimension) -> cascade_2d, eye_samples (the second, section 2.1) -> fusion (2.2) -> locator.
`baselines` holds the paper's comparisons. The paper assumes a face detector, so `pyramid`
and the `face_` files are ours, and so are the `refiner` and the `edges` that both read, and
`exposure`. `views` cuts the crops for all of them.
"""
