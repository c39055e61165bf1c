from entities_app.models.imports import ImportClaim, Upload
from entities_app.models.proposals import Proposal
from entities_app.models.records import DistinctPair, Entity, EntityHandle, EntityValue, EntityVersion
from entities_app.models.types import EntityType, EntityTypeVersion

__all__ = [
    "DistinctPair",
    "Entity",
    "EntityHandle",
    "EntityType",
    "EntityTypeVersion",
    "EntityValue",
    "EntityVersion",
    "ImportClaim",
    "Proposal",
    "Upload",
]
