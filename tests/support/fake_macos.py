"""A fake of the camera permission of macOS."""

import sys
from types import SimpleNamespace

from shapescope.core.sources import camera

AUTHORISATION_STATUSES = {"NotDetermined": 0, "Restricted": 1, "Denied": 2, "Authorized": 3}


def install_avfoundation(monkeypatch, status_name, on_request):
    """Make cameras open as on macOS. `on_request` receives the completion handler of each request."""
    device_class = SimpleNamespace(
        authorizationStatusForMediaType_=lambda _: AUTHORISATION_STATUSES[status_name],
        requestAccessForMediaType_completionHandler_=lambda _, handler: on_request(handler),
    )
    constants = {f"AVAuthorizationStatus{name}": value for name, value in AUTHORISATION_STATUSES.items()}
    module = SimpleNamespace(AVCaptureDevice=device_class, AVMediaTypeVideo="vide", **constants)
    monkeypatch.setitem(sys.modules, "AVFoundation", module)
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="darwin"))
