"""Every `supersite fit` command as a function, with its options as keywords."""

from .app.methods.method import all_methods

_FUNCTIONS = {method.name: method.as_function() for method in all_methods()}
globals().update(_FUNCTIONS)
__all__ = list(_FUNCTIONS)
