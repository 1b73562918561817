"""The permission that macOS requires for the use of a camera.

OpenCV asks for it too, but fails without waiting for the answer. Qt denies it to a program that has no
Info.plist.
"""

from collections.abc import Callable
from queue import SimpleQueue

PROMPT_MESSAGE = "Waiting for permission to use the camera: answer the question that macOS shows."


def request_macos_permission(on_prompt: Callable[[str], object] | None) -> bool:
    """Return whether cameras may be used. If the user has not decided yet, ask and wait, on any thread.

    Parameters
    ----------
    on_prompt : callable or None
        Receives a message before the wait.
    """
    import AVFoundation

    device_class = AVFoundation.AVCaptureDevice
    media_type = AVFoundation.AVMediaTypeVideo
    status = device_class.authorizationStatusForMediaType_(media_type)
    if status != AVFoundation.AVAuthorizationStatusNotDetermined:
        return status == AVFoundation.AVAuthorizationStatusAuthorized
    if on_prompt:
        on_prompt(PROMPT_MESSAGE)
    answers: SimpleQueue[bool] = SimpleQueue()
    device_class.requestAccessForMediaType_completionHandler_(
        media_type, lambda is_granted: answers.put(is_granted)
    )
    return answers.get()
