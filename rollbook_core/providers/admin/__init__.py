"""The routes and pages where admins set up their models and see what those cost."""
