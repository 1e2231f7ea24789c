from django.template import Library

from benchmark import releases

register = Library()
register.simple_tag(releases.offer, name="release_offer")
