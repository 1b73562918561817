"""Process-wide infrastructure: executors, kernel loading, error logging, memory tuning and Qt start-up."""
