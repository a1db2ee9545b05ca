"""What lipcore raises about its input."""


class InputError(ValueError):
    """A picture, video, model or label that cannot be used. The message names the cause."""


class BrokenVideoError(InputError):
    """A video that ends early or is damaged part-way.

    Raised by ``track``, it carries the ``Track`` of the frames before the break as ``partial``.
    """

    partial: object = None
