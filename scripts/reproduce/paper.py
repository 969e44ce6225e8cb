"""The systems of the Token Drop paper, and the scores that it gives for them."""

BASELINE = "baseline"
FULL = "unk-tag+rtd+dtp"
METHODS = ["zero-out", "drop-tag", "unk-tag"]

# Table 1's rows: the drop method, and whether RTD and DTP are on.
SYSTEMS = {
    BASELINE: ("none", False, False),
    **{method: (method, False, False) for method in METHODS},
    "unk-tag+rtd": ("unk-tag", True, False),
    "unk-tag+dtp": ("unk-tag", False, True),
    FULL: ("unk-tag", True, True),
}

# Systems for Table 2 alone, with their flags. The first is the paper's third row.
ADVERSARIAL = "adversarial"
RIVALS = {
    ADVERSARIAL: ["--drop-method=none", "--adversarial"],
    "importance": ["--drop-method=unk-tag", "--drop-by=importance"],
}

# In the order of SYSTEMS. ZH-EN is the mean of five NIST test sets.
TABLE_1 = {
    "zh-en": [45.47, 46.08, 47.24, 47.16, 47.39, 47.75, 47.84],
    "en-ro": [34.60, 35.21, 35.34, 35.28, 35.49, 35.75, 35.67],
    "ro-en": [33.96, 35.00, 35.19, 35.13, 35.38, 35.38, 35.69],
}

# On NIST06, ZH-EN.
NOISE_RATES = [0, 0.05, 0.1, 0.15]
TABLE_2 = {
    BASELINE: [47.44, 39.26, 30.83, 23.20],
    ADVERSARIAL: [46.95, 44.20, 41.71, 39.89],
    FULL: [48.75, 46.55, 44.12, 41.64],
}
