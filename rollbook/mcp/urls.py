from django.urls import URLPattern

site_routes: list[URLPattern] = []
