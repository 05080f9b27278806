"""How are the network's states laid out?"""

from probe.analysis.geometry import measure, recorded, views, wording
from probe.analysis.tools.base import Analysis, OnRecordings, finite_weights, states

ANALYSIS = Analysis(
    options=measure.GeometryOptions,
    needs=(states, finite_weights),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "coreference.trained.nearest": "Nearest its referent",
        "coreference.untrained.nearest": "Untrained",
        "analogy.withheld_names.nearest": "Analogy finds it",
        "analogy.untrained.nearest": "Untrained analogy",
        "variables.*.silhouette": "* silhouette",
    },
    terms={
        "Nearest its referent": "the share of phrases whose state is nearest to the right name's",
        "Analogy finds it": "the share of withheld reflexives that lie where other names predict",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    method=wording.method,
    on_recordings=OnRecordings(recorded.measure, recorded.finding, recorded.method),
)
