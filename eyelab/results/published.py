"""The figures that the two papers give in their text and tables, measured on their own data."""

# Tang et al., table 1: F1 by layer sizes and r. They leave the fourth cell empty.
TANG_TABLE_1 = {("2048/1024", 0.02): 0.906, ("2048/1024", 0): 0.879, ("1024/512", 0.02): 0.892}
# Tang et al., section 4.3: how many times slower than the SDAE each method is.
TANG_SLOWER = {"LBP cascade": 17, "fastest DPM": 140, "DPM": 2500}

# Niu et al.: per cent of faces, with Err < 0.1 unless it says otherwise.
NIU_TABLE_2 = {"2D, weighting": (0.1, 93.0), "projection function": (0.25, 94.8)}  # on BioID
NIU_TABLE_3 = {
    "2D, weighting": {"XM2VTS": 98.1, "BioID": 93.0, "ms": 1200},
    "2D, cascading": {"XM2VTS": 97.0, "BioID": 91.4, "ms": 25},
    "bagging": {"XM2VTS": 97.2, "BioID": 91.1, "ms": 1300},
    "random sampling": {"XM2VTS": 96.8, "BioID": 91.0, "ms": 420},
}
NIU_TABLE_4 = {-45: 77.9, -22.5: 97.1, 0: 100.0, 22.5: 98.5, 45: 75.0}  # by degrees of yaw, on PIE
NIU_TABLE_5 = {
    "full left": 92.6,
    "half left": 98.5,
    "front": 100.0,
    "half right": 97.1,
    "full right": 94.1,
}
