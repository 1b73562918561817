from unittest.mock import Mock, call

import pytest

from shapescope.app.state.sink_group import SinkGroup


def add_mock_sink(group):
    sink = Mock(spec=["open", "write", "close"])
    group.add(sink)
    return sink


def test_sink_receives_only_results_between_add_and_remove():
    group = SinkGroup()
    group.write("before")
    sink = add_mock_sink(group)
    group.write("during")
    group.remove(sink)
    group.write("after")
    assert sink.mock_calls == [call.open(), call.write("during"), call.close()]


def test_failing_sink_is_reported_and_closed_once():
    group = SinkGroup()
    sink = add_mock_sink(group)
    error = OSError("disk full")
    sink.write.side_effect = error
    assert group.write("first") == [error]
    assert group.write("second") == []
    group.remove(sink)
    sink.close.assert_called_once_with()


def test_failing_sink_does_not_affect_others():
    group = SinkGroup()
    add_mock_sink(group).write.side_effect = OSError
    working_sink = add_mock_sink(group)
    group.write("result")
    working_sink.write.assert_called_once_with("result")


def test_close_reaches_every_sink_despite_errors():
    group = SinkGroup()
    sinks = [add_mock_sink(group), add_mock_sink(group)]
    for sink in sinks:
        sink.close.side_effect = OSError
    with pytest.raises(OSError):
        group.close()
    assert [sink.close.call_count for sink in sinks] == [1, 1]
