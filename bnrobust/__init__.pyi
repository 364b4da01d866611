# The public names, both for type checkers and for the package, which loads each on first use.
# A function that is named for its module in `verbs` is also a command, listed in this order.
# isort: skip_file

from bnrobust.verbs.audit import Audit as Audit, audit as audit
from bnrobust.verbs.plan import Plan as Plan, plan as plan
from bnrobust.verbs.validate import Validation as Validation, validate as validate
from bnrobust.verbs.fit import Fit as Fit, fit as fit
from bnrobust.verbs.cluster import Clustering as Clustering, cluster as cluster
from bnrobust.verbs.init import init as init

from bnrobust.presenting import load as load
from bnrobust.support.errors import InputError as InputError
from bnrobust.verbs.fit.losses import bayes_estimate as bayes_estimate
from bnrobust.version import __version__ as __version__
