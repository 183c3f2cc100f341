"""Reproduce Kubernetes init container bugs on real kubelets, and prove them fixed.

`__all__` is all that this package offers to programs. Every submodule is private.
"""

from .errors import InitlabError, StagingError

__version__ = "0.2.0"
__all__ = ["InitlabError", "StagingError", "__version__"]
