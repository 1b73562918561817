"""Tests of the interface and the model files of release 0.1.0 (commit 3cd643a).

They use only released public names. A failure is a breaking change: fix the code, and leave the expected
values and the files in `data` as they are. Later releases may add keys, trailing columns and options.
"""
