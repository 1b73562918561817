"""Smoke test of the installed wheel: python wheel_smoke_test.py PACKAGE_DIRECTORY.

.ci/run runs it outside the checkout, so that a data file that is missing from the wheel fails it.
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(dir=".")

import numpy as np
from PySide6.QtWidgets import QApplication

from shapescope import core
from shapescope.app.window.main_window import MainWindow
from shapescope.core.model.model import PRETRAINED_MODELS


def check_inspection(model, disc):
    inspection = core.Inspection(model, disc)
    assert inspection.prediction.label == "circle"
    assert inspection.fragments.words(0)[0].curve is not None


def check_segmentation_network(model, disc):
    mask = disc.mask(margin=30)
    photograph = np.where(mask, 40, 200) + np.random.default_rng(0).integers(0, 9, mask.shape)
    assert len(model.find_shapes(photograph.astype(np.uint8))) == 1


package_directory = Path(sys.argv[1])
installed_paths = set(package_directory.rglob("*"))
assert Path(core.__file__).is_relative_to(package_directory), core.__file__

models = [core.Model.load(name) for name in PRETRAINED_MODELS]
(disc,) = models[0].find_shapes(np.hypot(*np.ogrid[-70:70, -70:70]) < 60)
check_inspection(models[0], disc)
check_segmentation_network(models[0], disc)

application = QApplication([])
window = MainWindow(models[0])
assert not window.windowIcon().pixmap(32).isNull()
assert window.styleSheet()
window.close()

assert set(package_directory.rglob("*")) == installed_paths, "a file was written into the installed package"
print("The wheel runs.")
