"""Undo and redo stacks of immutable states."""

from collections import deque

MAX_UNDO_STEPS = 100


class UndoHistory[State]:
    """The current state, with the states to which undo and redo return."""

    def __init__(self, state: State) -> None:
        self.current = state
        self.undo_stack: deque[State] = deque(maxlen=MAX_UNDO_STEPS)
        self.redo_stack: list[State] = []

    def push(self, state: State, *, amend: bool = False) -> None:
        """Make `state` current, and clear the redo stack. With `amend`, merge it into the last undo step."""
        if not amend:
            self.undo_stack.append(self.current)
        self.current = state
        self.redo_stack = []

    def undo(self) -> None:
        if self.undo_stack:
            self.redo_stack.append(self.current)
            self.current = self.undo_stack.pop()

    def redo(self) -> None:
        if self.redo_stack:
            self.undo_stack.append(self.current)
            self.current = self.redo_stack.pop()
