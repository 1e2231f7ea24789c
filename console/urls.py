from django.contrib.auth.views import LogoutView
from django.urls import path

from console.api.routes import api
from console.pages import aliases, changelog, decisions, keys, models, providers, routing, signin, users

urlpatterns = [
    path("", decisions.home, name="home"),
    path("setup/<token>/", signin.first_admin, name="setup"),
    path("sign-in/", signin.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", signin.change_password, name="password"),
    path("password/<int:pk>/<token>/", signin.choose_password, name="choose-password"),
    path("decisions/", decisions.index, name="decisions"),
    path("decisions/<decision_id>/", decisions.detail, name="decision"),
    path("routing/", routing.settings, name="routing"),
    path("routing/check/", routing.check, name="check"),
    path("providers/", providers.index, name="providers"),
    path("providers/new/", providers.edit, name="provider-new"),
    path("providers/<int:pk>/", providers.edit, name="provider-edit"),
    path("providers/<int:pk>/test/", providers.test, name="provider-test"),
    path("providers/<int:pk>/discover/", providers.discover, name="provider-discover"),
    path("providers/<int:pk>/remove/", providers.remove, name="provider-remove"),
    path("catalogue/", providers.catalogue, name="catalogue"),
    path("models/", models.index, name="models"),
    path("models/new/", models.edit, name="model-new"),
    path("models/<int:pk>/", models.edit, name="model-edit"),
    path("models/<int:pk>/reset/", models.reset, name="model-reset"),
    path("models/<int:pk>/remove/", models.remove, name="model-remove"),
    path("models/<int:pk>/retirement/", models.retirement, name="model-retirement"),
    path("aliases/", aliases.index, name="aliases"),
    path("aliases/new/", aliases.edit, name="alias-new"),
    path("aliases/<int:pk>/", aliases.edit, name="alias-edit"),
    path("aliases/<int:pk>/remove/", aliases.remove, name="alias-remove"),
    path("keys/", keys.index, name="keys"),
    path("keys/new/", keys.create, name="key-new"),
    path("keys/<int:pk>/", keys.edit, name="key-edit"),
    path("keys/<int:pk>/revoke/", keys.revoke, name="key-revoke"),
    path("users/", users.index, name="users"),
    path("users/new/", users.add, name="user-new"),
    path("users/<int:pk>/", users.edit, name="user-edit"),
    path("users/<int:pk>/link/", users.password_link, name="user-link"),
    path("users/<int:pk>/remove/", users.remove, name="user-remove"),
    path("changes/", changelog.index, name="changes"),
    path("changes/<int:pk>/", changelog.detail, name="change"),
    path("api/v1/", api.urls),
]

handler400 = "console.pages.errors.bad_request"
handler403 = "console.pages.errors.forbidden"
handler404 = "console.pages.errors.not_found"
handler500 = "console.pages.errors.server_error"
