"""The terms on which a summary holds: defaults, notes and the nodes' titles."""

import re
from dataclasses import replace

from bnrobust.report.document import Section, Summary
from bnrobust.results.common import Provenance
from bnrobust.support.phrases import counted

_SHOWN_TITLES = 10
_PRIORS = {
    "functioning": "the functioning prior",
    "genuine": "the genuine prior",
    "prior": "the prior",
}


def terms(about: Provenance, *settings: str, most: int = 4) -> Section:
    """List the first notes, and the defaults among the priors and the `settings` named."""
    defaults = [phrase for role, phrase in _PRIORS.items() if role in about.defaults]
    for name in (*settings, "zeros"):
        if name in about.defaults:
            defaults.append(f"--{name.replace('_', '-')} {getattr(about.settings, name)}")
    lines = [f"Defaults: {', '.join(defaults)}."] if defaults else []
    lines += about.notes[:most]
    if len(about.notes) > most:
        lines.append(
            f"The report and the JSON have {counted(len(about.notes) - most, 'more note')}."
        )
    return Section("Defaults and notes", lines)


def with_titles(summary: Summary, about: Provenance) -> Summary:
    """Add to a summary the titles of the nodes that it mentions."""
    words = dict.fromkeys(re.findall(r"\w+", " ".join(summary.texts())))
    titles = [f"{word}: {about.titles[word]}" for word in words if word in about.titles]
    if not titles:
        return summary
    section = Section("Titles", ["; ".join(titles[:_SHOWN_TITLES]) + "."])
    return replace(summary, sections=[*summary.sections, section])
