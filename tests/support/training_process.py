"""The entry point of the training subprocess in tests."""

from shapescope.app.state import training_process


def serve_requests_at_normal_priority(connection):
    """Serve without lowering the priority, at which the other test processes would starve this one."""
    training_process.lower_process_priority = lambda: None
    training_process._serve_requests(connection)
