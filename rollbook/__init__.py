"""The Django project, and whatever spans the apps."""
