"""The groups of claims, and the verdicts that we expect; docs/errata.md gives the reasons."""

GROUPS = ("hebbian_errors", "hebbian_fields", "online_clean", "online_noise", "committee")
"""Each is a module here, and one cached job."""

ERRATA = ("H1", "H4", "H8", "C18", "G5", "G6", "G14")
PARTLY = ("H3", "H14", "C12", "G9", "G11")

EXPECTED = {
    name: "erratum" if name in ERRATA else "partly" if name in PARTLY else "holds"
    for letter, count in (("H", 15), ("C", 22), ("G", 16))
    for name in (f"{letter}{number}" for number in range(1, count + 1))
}
