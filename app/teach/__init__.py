"""The Teach workspace: editing classes and their samples, and viewing the cross-validated accuracy."""
