"""The README's example does what it says."""

import re

import numpy as np


def test_from_a_function_to_a_surrogate_with_error_bars(root):
    example = re.search(r"(?s)```python\n(.*?)```", (root / "README.md").read_text("utf-8"))[1]
    exec(example, names := {})
    truth = names["capital"](**names["lab"].space_filling(names["inputs"], 5, random_state=1))
    np.testing.assert_allclose(names["mean"], truth, rtol=1e-4)
    assert (np.abs(names["mean"] - truth) < 5 * names["std"]).all()
