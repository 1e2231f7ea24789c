from django.db import models


class Revision(models.Model):
    """One row that counts the changes which gateways must follow."""

    number = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.number)

    @classmethod
    def current(cls) -> int:
        return cls.objects.values_list("number", flat=True).first() or 0

    @classmethod
    def bump(cls) -> None:
        """Call it first in a transaction: it also makes writers take turns."""
        if not cls.objects.update(number=models.F("number") + 1):
            cls.objects.create(pk=1, number=1)
