"""Django's settings. All that varies comes from the environment; see docs/configuration.md."""

import re
from datetime import timedelta
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from console import databases, home, keys

django_stubs_ext.monkeypatch()  # lets forms and fields take type arguments
env = environ.Env()

HOME = home.prepare()
SPOOL_DIR = HOME / "spool"
KEYS = keys.load(HOME)
SECRET_KEY = "pointsman-" + KEYS["secret"]
ENCRYPTION_KEY = KEYS["encryption"]
REDIS_URL = databases.checked_redis(env.str("REDIS_URL", ""))
DEBUG = False

PUBLIC_URL = env.str("POINTSMAN_URL", "").rstrip("/")
# With no public address there is no host to insist on, and nothing is ever sent to one that a request names.
ALLOWED_HOSTS = ["*"]
if PUBLIC_URL:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?", PUBLIC_URL):
        raise ImproperlyConfigured("POINTSMAN_URL must look like https://router.example.com")
    public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS = [re.sub(r":\d+$", "", public.netloc).lower(), "localhost", "127.0.0.1", "[::1]"]
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = public.netloc
    SECURE_HSTS_SECONDS = 86_400
    # HSTS for subdomains and its preload list bind other sites, which is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
TRUSTED_PROXIES = env.list("POINTSMAN_TRUSTED_PROXIES", default=["127.0.0.1"])

DATABASE_URL = env.str("DATABASE_URL", "")
DATABASES = {"default": databases.chosen(DATABASE_URL, HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "axes",
    "django_htmx",
    "models_registry",
    "routing",
    "routing.ledger",
    "routing.policies",
    "benchmark",
    "benchmark.trends",
    "console.accounts",
    "console.backtests",
    "console.fleet",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "console.urls"

# A wheel carries the templates and static files inside the package; a checkout has them beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.pages.shell.context",
            ],
            "builtins": [
                "console.pages.filters",
                "console.pages.terms",
            ],
        },
    }
]
FORM_RENDERER = "console.pages.shell.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [
    ASSETS / "static",
    ("plotly", str(distribution("plotly").locate_file("plotly/package_data"))),
    ("ninja", str(distribution("django-ninja").locate_file("ninja/static/ninja"))),
]
WHITENOISE_USE_FINDERS = True
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
SESSION_COOKIE_NAME = "pointsman_session"  # cookies are shared between the ports of one host
CSRF_COOKIE_NAME = "pointsman_csrf"
CSRF_FAILURE_VIEW = "console.pages.errors.csrf_failure"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# Both at once, so that a stranger cannot lock an admin out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "axes": {"level": "ERROR"}},
}
