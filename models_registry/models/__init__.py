from models_registry.models.alias import Alias
from models_registry.models.catalogue import CatalogueUpdate
from models_registry.models.check import Check
from models_registry.models.model import Model
from models_registry.models.provider import Provider
from models_registry.models.revision import Revision
from models_registry.models.score import Score
from models_registry.models.version import Version

__all__ = ["Alias", "CatalogueUpdate", "Check", "Model", "Provider", "Revision", "Score", "Version"]
