from django.urls import path

from console import urls
from console.demo import welcome
from console.urls import handler400, handler403, handler404, handler500  # noqa: F401

urlpatterns = [path("demo/<token>/", welcome.sign_in, name="demo"), *urls.urlpatterns]
