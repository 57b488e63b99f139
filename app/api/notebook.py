"""A report as a notebook shows it."""

import html

from ..report.document import Report


def framed(report: Report) -> str:
    """A frame keeps the report's styles and scripts out of the notebook, and its links inside."""
    page = report.html().replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts allow-downloads" '
        'style="width: 100%; height: 800px; border: 0"></iframe>'
    )
