from entities_app.api.urls import api_routes
from entities_app.views.urls import page_routes

__all__ = ["api_routes", "page_routes"]
