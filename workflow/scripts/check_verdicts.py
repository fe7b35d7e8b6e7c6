"""Fail if a claim's verdict is not the expected one.

Arguments: LEDGER_AS_JSON LEDGER_AS_MARKDOWN
"""

import json
import sys
from pathlib import Path

from learndyn.claims.ledger import surprises
from learndyn.exceptions import InputError
from learndyn.notices import warn

ledger = json.loads(Path(sys.argv[1]).read_bytes())
for entry in ledger["agreement"]:
    if entry["verdict"] == "disagree":
        warn(f"{entry['figure']}: simulation and theory disagree")
if unexpected := surprises(ledger):
    raise InputError("\n  ".join([f"unexpected verdicts; see {sys.argv[2]}", *unexpected]))
