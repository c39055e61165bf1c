import environ

from rollbook.home import Home

env = environ.Env()
home = Home.from_environment()
