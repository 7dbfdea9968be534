from . import kernels as kernels
from .client import Client as Client
from .client import Sweep as Sweep
from .engine.minimize import minimize as minimize
from .errors import OptsweepError as OptsweepError
from .errors import SpecError as SpecError
from .functions.python import function as function
from .methods.base import Method as Method
from .methods.base import State as State
from .methods.solver import Solver as Solver
from .parameters import Choice as Choice
from .parameters import Count as Count
from .parameters import Flag as Flag
from .parameters import Number as Number
from .service_errors import SweepError as SweepError
from .spec.model import Spec as Spec

__version__: str
