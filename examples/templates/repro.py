"""Jinja2 2.11 imports a name that MarkupSafe later removed."""

from jinja2 import Environment

greeting = Environment(autoescape=True).from_string("Hello, {{ name }}!").render(name="<you>")
print(greeting)
