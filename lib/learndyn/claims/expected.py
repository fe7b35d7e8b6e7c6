"""The groups of claims, and the verdicts that we expect; docs/errata.md gives the reasons."""

GROUPS = ("hebbian_errors", "hebbian_fields", "online_clean", "online_noise", "committee")
"""Each is a module here, and one cached job."""

ERRATA = ("H1", "C18", "G5", "G6", "G14")
PARTLY = ("H3", "H4", "H8", "H14", "C12", "G9", "G11")


def expected(claim: str) -> str:
    return "erratum" if claim in ERRATA else "partly" if claim in PARTLY else "holds"
