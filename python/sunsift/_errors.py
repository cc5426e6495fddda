"""The one exception that Python doesn't have already."""


class FileError(OSError, ValueError):
    """A file or folder that can't be read or written, or whose content can't be used."""
