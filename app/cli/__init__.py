"""The `shapescope` command."""
