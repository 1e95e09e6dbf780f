"""Makes trace text fit to leave the process. Every search here runs in linear time."""

from .previews import preview, visible
from .values import mask, masked, masked_field

__all__ = ["mask", "masked", "masked_field", "preview", "visible"]
