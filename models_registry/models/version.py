from datetime import timedelta
from typing import Self

from django.db import models

LONGEST_NAME = 200
MOST_NEW_A_DAY = 5  # more are no versions: the server puts something else in the field


class Version(models.Model):
    """A name by which a provider has called one of its models in an answer, such as a dated snapshot's."""

    model = models.CharField(max_length=251)  # its ID
    name = models.CharField(max_length=LONGEST_NAME)
    first_seen = models.DateTimeField()
    noticed = models.BooleanField(default=False)  # by re-measurement

    class Meta:
        ordering = ["first_seen", "pk"]
        constraints = [models.UniqueConstraint(fields=["model", "name"], name="one_row_per_version")]

    def __str__(self) -> str:
        return f"{self.model} as {self.name}"

    @classmethod
    def note(cls, sightings: list[Self]) -> None:
        """Stores those that are new. A detached gateway's may be anything."""
        if not sightings:
            return
        known = list(cls.objects.filter(model__in={each.model for each in sightings}))
        names, new = {(each.model, each.name) for each in known}, []
        for each in sightings:
            if (
                (each.model, each.name) not in names
                and len(each.name) <= LONGEST_NAME
                and each.name.isprintable()
            ):
                yesterday = each.first_seen - timedelta(1)
                lately = sum(old.model == each.model and old.first_seen > yesterday for old in known)
                if lately < MOST_NEW_A_DAY:
                    known.append(each)
                    new.append(each)
        cls.objects.bulk_create(new, ignore_conflicts=True)

    @classmethod
    def changes(cls) -> models.QuerySet[Version]:
        """All but the first that was seen of each model."""
        earlier = cls.objects.filter(model=models.OuterRef("model"), pk__lt=models.OuterRef("pk"))
        return cls.objects.filter(models.Exists(earlier))
