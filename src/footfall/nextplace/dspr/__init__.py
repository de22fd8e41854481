"""DSPR: preference and demand, weighed by a recurrent network with attention."""

from importlib.util import find_spec

from footfall.errors import MissingExtraError

if not all(find_spec(library) for library in ("implicit", "jax", "optax")):
    raise MissingExtraError.for_("--method dspr", "neural")
