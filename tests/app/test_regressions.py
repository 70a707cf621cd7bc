"""Sizes and scores on the samples. A change that moves them on purpose records them again."""

from pathlib import Path

import pytest
from support import ROOT, records

# The scores are those of cloudinary/ssimulacra2 for each result.
RESULTS = [
    ("coffee.png", "", 131_762, 86.7),
    ("coffee.png", "-k 16", 59_057, 49.1),
    ("coffee.png", "--quality 75", 61_623, 75.7),
    ("astronaut.png", "", 115_798, 80.4),
    ("astronaut.png", "-k 64 --dither none", 68_763, 58.1),
    ("astronaut.png", "--quality 60", 37_056, 60.6),
    ("astronaut.png", "--max-bytes 50k --effort fast", 48_846, 66.7),
    ("rocket.jpg", "-k 32", 76_482, 58.9),
    ("rocket.jpg", "--quality 70", 51_749, 70.3),
]


@pytest.mark.parametrize("sample, options, size, reference_score", RESULTS)
def test_results_stay_as_small_and_as_good(sample, options, size, reference_score):
    source = ROOT / "samples" / sample
    records("quantize", source, "-o", "out.png", *options.split())
    assert Path("out.png").stat().st_size == pytest.approx(size, rel=0.03)
    assert records("compare", source, "out.png")[0]["quality"] == pytest.approx(reference_score,
                                                                                abs=1)
