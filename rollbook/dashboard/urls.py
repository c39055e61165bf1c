from django.urls import URLPattern, URLResolver

site_routes: list[URLPattern | URLResolver] = []
page_routes: list[URLPattern] = []
