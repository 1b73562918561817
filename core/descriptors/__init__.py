"""Shape descriptors: functions that map a `Shape` to a feature vector of fixed length."""
