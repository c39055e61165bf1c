from django.urls import URLPattern

page_routes: list[URLPattern] = []
