"""The Inspect workspace: visualises each step of both methods, and the reasons for a prediction."""
