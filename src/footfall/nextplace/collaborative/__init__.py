"""Item-item collaborative filtering: places go together when the same visits take them in."""

from footfall.nextplace.collaborative.plain import Collaborative
from footfall.nextplace.collaborative.semantic import SemanticCollaborative

__all__ = ["Collaborative", "SemanticCollaborative"]
