from django.urls import URLPattern

api_routes: list[URLPattern] = []
page_routes: list[URLPattern] = []
