import platform
import subprocess
import sys

import pytest

TRAINING = """
import sys
from footfall.cli.startup import hurry
hurry()
import numpy as np
from footfall.intent.learners import learner
features = np.arange(40.0)[:, None]
model = learner("boosting")().fit(features, features[:, 0] > 19)
print(*model.predict_proba(features)[[0, -1], 1].round(), "sklearn" in sys.modules)
import sklearn
"""


@pytest.mark.skipif(platform.machine() == "aarch64", reason="nothing is hidden there")
def test_boosting_does_not_wait_for_scikit_learn_which_can_still_be_had():
    printed = subprocess.check_output([sys.executable, "-c", TRAINING], text=True)
    assert printed.split() == ["0.0", "1.0", "False"]
