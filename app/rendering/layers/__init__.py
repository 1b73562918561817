"""The overlay layers of Live and Draw. Each module defines a `LAYER`, which `overlay.LAYERS` registers."""
