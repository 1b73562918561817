"""Validation of a stream's URL, and its forms without secrets."""

import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from shapescope.core.utils.errors import ShapescopeError

STREAM_SCHEMES = ("http", "https", "rtsp")
URL_PREFIX = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)  # one letter is a Windows drive
URL_REMEDY = "write it like http://192.168.1.20:8080/video or rtsp://user:password@192.168.1.20/live"
PASSWORD_PLACEHOLDER = "PASSWORD"
# Some cameras take their credentials as parameters, in the query or in the path.
SECRET_PARAMETER = re.compile(r"((?:pass|pwd|pas|pw|token|key|auth|secret|sig)[\w-]*=)[^&]*", re.IGNORECASE)


def is_url(text: str) -> bool:
    """Return whether `text` starts with a URL's scheme, supported or not."""
    return URL_PREFIX.match(text.strip()) is not None


@dataclass(frozen=True, repr=False)
class StreamSpec:
    """A network stream. `url` may contain a password, so messages and records use `name`.

    Raises
    ------
    ShapescopeError
        If `url` is malformed, or its scheme is not in `STREAM_SCHEMES`. The message does not repeat it.
    """

    url: str

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url.strip())
            is_valid = parts.scheme in STREAM_SCHEMES and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_valid = False
        # An unescaped delimiter in a password would make the user name the host.
        if is_url(self.url) and "@" in re.split(r"[/?#]", self.url.partition("://")[2] + "/", maxsplit=1)[1]:
            raise ShapescopeError(
                "The stream's URL has an @ after a /, ? or #: in a password, write those as %2F, %3F and "
                "%23, and elsewhere write @ as %40."
            )
        if not is_valid or not self.url.strip().isprintable():
            raise ShapescopeError(f"The stream's URL is not a valid HTTP, HTTPS or RTSP URL: {URL_REMEDY}.")
        object.__setattr__(self, "url", parts.geturl())

    @property
    def parts(self) -> SplitResult:
        """The components of `url`."""
        return urlsplit(self.url)

    @property
    def address(self) -> str:
        """The host, and the port if `url` has one."""
        return self.parts.netloc.rpartition("@")[2]

    @property
    def name(self) -> str:
        """The URL without its credentials, its query and any parameters in its path."""
        path = re.sub(r"[^/]*=.*", "", self.parts.path)
        return f"{self.parts.scheme}://{self.address}{path}"

    def redact_secrets(self) -> str:
        """Return `url` with `PASSWORD_PLACEHOLDER` for its password and for parameters named like one."""
        parts = self.parts
        if parts.password:
            parts = parts._replace(netloc=f"{parts.username}:{PASSWORD_PLACEHOLDER}@{self.address}")
        replacement = rf"\g<1>{PASSWORD_PLACEHOLDER}"
        path, query = (SECRET_PARAMETER.sub(replacement, text) for text in (parts.path, parts.query))
        return parts._replace(path=path, query=query).geturl()

    def __repr__(self) -> str:
        return f"StreamSpec({self.name!r})"
