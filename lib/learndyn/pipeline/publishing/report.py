"""The captions of the figures and of the checked claims in Snakemake's HTML report."""

import json
from collections.abc import Callable

from learndyn.claims.evidence import evidence
from learndyn.figures.export.brief import brief
from learndyn.figures.export.escaping import as_rst
from learndyn.figures.export.latex import as_plain
from learndyn.pipeline.cache.recipes import run_uses
from learndyn.pipeline.planning.plan import FigurePlan
from learndyn.pipeline.publishing.ledger import FILES


class Caption:
    """A Snakemake parameter that computes a caption only when the report calls ``write``."""

    def __init__(self, write: Callable[[], str]) -> None:
        self.write = write

    def __repr__(self) -> str:
        return "shown above"


def describe_ledger() -> str:
    """Return the claims and the agreement of each figure, as reStructuredText."""
    ledger, lines = json.loads(FILES["json"].read_bytes()), []
    for claim in ledger["claims"]:
        values = f"Source: {claim['source_value']}. Computed: {claim['computed_value']}."
        lines.append(
            f"- **{claim['id']}, {claim['verdict']}.** {as_rst(claim['statement'] + ' ' + values)}"
        )
    lines += ["", "Simulation against theory:", ""]
    for entry in ledger["agreement"]:
        lines.append("- " + as_rst(f"{entry['figure']}: {entry['verdict']} ({evidence(entry)})"))
    return "\n".join(lines)


def describe(plan: FigurePlan) -> str:
    """Return the caption and the parameters of each result, as reStructuredText without markup."""
    layout, seen = plan.recipe["layout"], set()
    lines = [as_rst(as_plain(f"{layout['page']['caption']} {layout['settings']}")), ""]
    for letter, use, labels in run_uses(plan.recipe):
        if use["run"] not in seen:
            seen.add(use["run"])
            request = plan.runs[use["run"]].recipe["request"]
            where = ", ".join([f"panel {letter}", *labels, use["source"]])
            values = request["model"] | request["options"] | dict(request["over"])
            lines.append("- " + as_rst(f"{where} ({request['method']}): {brief(values)[1:-1]}"))
    return "\n".join(lines)
