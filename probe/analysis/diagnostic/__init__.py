"""What can be read from the network's states?"""

from probe.analysis.diagnostic import measure, recorded, views, wording
from probe.analysis.tools.base import Analysis, OnRecordings, states
from probe.analysis.tools.variables import StateOptions
from probe.results import references

ANALYSIS = Analysis(
    options=StateOptions,
    needs=(states,),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "variables.*.accuracy": "*",
        "variables.*.untrained": "* untrained",
        "variables.*.regression.r_squared": "* R²",
        "variables.*.regression.untrained": "* untrained R²",
    },
    finding=wording.finding,
    headline=wording.headline,
    brief_headline=wording.brief_headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
    references=(references.HUPKES, references.HEWITT_LIANG, references.VOITA_TITOV),
    on_recordings=OnRecordings(recorded.measure, recorded.finding, recorded.method),
)
