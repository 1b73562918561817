"""Input generators, reference implementations and GUI actions that the tests share."""
