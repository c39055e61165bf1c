from django.urls import path

from notify_app import api, views

api_routes = [
    path("webhooks", api.WebhookList.as_view()),
    path("webhooks/<id>", api.WebhookDetail.as_view()),
    path("webhooks/<id>/rotate", api.WebhookRotation.as_view()),
    path("webhooks/<id>/test", api.WebhookTest.as_view()),
    path("webhooks/<id>/deliveries", api.DeliveryList.as_view()),
    path("webhooks/<id>/deliveries/<delivery>/resend", api.DeliveryResend.as_view()),
]
page_routes = [
    path("webhooks", views.webhook_list, name="webhooks"),
    path("webhooks/new", views.new_webhook, name="webhook-new"),
    path("webhooks/<id>", views.webhook_log, name="webhook"),
    path("webhooks/<id>/edit", views.edit_webhook, name="webhook-edit"),
    path("webhooks/<id>/rotate", views.rotate_secret, name="webhook-rotate"),
    path("webhooks/<id>/test", views.send_test, name="webhook-test"),
    path("webhooks/<id>/delete", views.remove_webhook, name="webhook-delete"),
    path("webhooks/<id>/deliveries/<delivery>/resend", views.resend, name="delivery-resend"),
    path("notifications", views.notifications, name="notifications"),
]
