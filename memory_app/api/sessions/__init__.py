"""The routes of sessions."""

from django.urls import path

from memory_app.api.sessions import messages, sessions

routes = [
    path("sessions", sessions.SessionList.as_view()),
    path("sessions/<id>", sessions.SessionDetail.as_view()),
    path("sessions/<id>/history", sessions.SessionHistory.as_view()),
    path("sessions/<id>/close", sessions.SessionClose.as_view()),
    path("sessions/<id>/messages", messages.MessageList.as_view()),
    path("sessions/<id>/messages/last", messages.LastMessage.as_view()),
    path("sessions/<id>/recall", messages.MessageRecall.as_view()),
]
