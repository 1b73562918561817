"""The command line and the window."""

import os

# The libraries read these variables when first imported. The units of work are too small to benefit
# from their thread pools, and their log output would obscure the one-sentence error messages.
_ENVIRONMENT_DEFAULTS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "OFF",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}

for _name, _value in _ENVIRONMENT_DEFAULTS.items():
    os.environ.setdefault(_name, _value)
