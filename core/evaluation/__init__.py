"""Cross-validation of a method, and the validation report of a training set."""
