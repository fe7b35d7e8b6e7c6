"""The registry's entry for a user-written simulator: a `Network` with one method and no theory."""

from learndyn.models.experiment import Experiment
from learndyn.models.limits import Cost
from learndyn.models.options import ExperimentOptions
from learndyn.runs.registry.entries import Analyses, Method, Network, keys

ANALYSES = Analyses()

NETWORK = Network(
    model=Experiment,
    solvers={},
    simulators={
        "experiment": Method(
            run="simulators.experiment.run",
            covers=keys(""),
            cost=lambda model, options: Cost(output=options.runs * len(options.t)),
        )
    },
    analyses=__name__,
    quantities=lambda model: (),  # they are known only once it has run
    check_simulation=lambda model, options: None,
    simulation_options=ExperimentOptions,
)
