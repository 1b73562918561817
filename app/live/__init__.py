"""The Live workspace, which plays a source and labels the objects in it."""
