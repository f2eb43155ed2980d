from .engine.fast import compile_engine as compile_engine
from .engine.fast import engine_is_compiled as engine_is_compiled
from .kernels import KERNELS as KERNELS
from .kernels import make_svc as make_svc
from .objective import SVMObjective as SVMObjective
from .preprocessing.transformers import make_preprocessor as make_preprocessor
from .tasks import resolve_metric as resolve_metric
