"""Who may do what. Pages, the REST API and the gateway all ask here."""

from django.db import models


class Role(models.TextChoices):
    ADMIN = "client_admin", "Admin"
    OPERATOR = "operator", "Operator"
    ANALYST = "analyst", "Analyst"
    CALLER = "caller", "Caller"


ADMINS = (Role.ADMIN,)
OPERATORS = (Role.ADMIN, Role.OPERATOR)
READERS = (Role.ADMIN, Role.OPERATOR, Role.ANALYST)  # also the roles that a person can have
CALLERS = (Role.ADMIN, Role.CALLER)
