"""Rendering a chart takes far longer than drawing it, and few tests look at the picture."""

from contextlib import contextmanager
from unittest import mock

from probe.reporting.images import as_images
from probe.results.figures import drawn

_latest = {}
"""The picture of each kind of chart, by the code that draws it and the format."""


def borrowed():
    """Every chart's own code runs, but only the first of each kind is laid out and rendered."""
    return _rendering_with(_rendered_once)


def real():
    """For a report whose pictures are looked at."""
    return _rendering_with(_rendered)


def _keys(chart, file_formats):
    return [(chart.draw.__code__, each) for each in file_formats]


def _rendered(chart, *file_formats):
    images = as_images(chart, *file_formats)
    _latest.update(zip(_keys(chart, file_formats), images, strict=True))
    return images


def _rendered_once(chart, *file_formats):
    images = [_latest.get(key) for key in _keys(chart, file_formats)]
    if not all(images):
        return _rendered(chart, *file_formats)
    with drawn(chart):
        return images


@contextmanager
def _rendering_with(render):
    with (
        mock.patch("probe.reporting.save.as_images", render),
        mock.patch("probe.reporting.page.as_images", render),
    ):
        yield
