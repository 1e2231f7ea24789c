from django.db import models


class CatalogueUpdate(models.Model):
    """One row: the catalogue as an admin last refreshed it."""

    packed = models.BinaryField()

    def __str__(self) -> str:
        return "catalogue"
