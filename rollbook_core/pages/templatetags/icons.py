"""Line icons, each one path on a grid of 24."""

from django import template
from django.utils.html import format_html

register = template.Library()

_RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
_SHEET = "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5"
_FRAME = "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z"
_TRAY = "M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3"
_TURN = "M3.5 12A8.5 8.5 0 1 0 6 6L3.5 8.5M3.5 4v4.5H8"

ICONS = {
    "activity": "M3 12h4l3-7 4 14 3-7h4",
    "alert": "M12 4 2.5 20h19zM12 10v4M12 17v.01",
    "archive": "M3 4h18v4H3zM5 8v12h14V8M10 12h4",
    "arrow-down": "M12 5v14M6 13l6 6 6-6",
    "arrow-left": "M19 12H5M11 6l-6 6 6 6",
    "arrow-right": "M5 12h14M13 6l6 6-6 6",
    "arrow-up": "M12 19V5M6 11l6-6 6 6",
    "book": "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 7.5h6",
    "bot": "M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3zM12 8V4M9 13v2M15 13v2",
    "building": "M5 21V4h10v17M15 10h4v11M3 21h18M9 8h2M9 12h2M9 16h2",
    "calendar": f"{_FRAME}M3 10h18M8 2v4M16 2v4",
    "chart": "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
    "chat": "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3H9l-6 4V7a3 3 0 0 1 3-3z",
    "check": "M5 12.5 10 17l9-10",
    "check-circle": f"{_RING}M8.5 12.5 11 15l4.5-5.5",
    "chevron-down": "M6 9l6 6 6-6",
    "chevron-right": "M9 6l6 6-6 6",
    "clock": f"{_RING}M12 7v5l3 2",
    "close": "M6 6l12 12M18 6 6 18",
    "code": "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
    "copy": "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5 15H4V6a2 2 0 0 1 2-2h9v1",
    "download": f"{_TRAY}M12 4v11M7.5 10.5 12 15l4.5-4.5",
    "edit": "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
    "external": "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
    "eye": "M2 12q4-7 10-7t10 7q-4 7-10 7T2 12zM9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "file": f"{_SHEET}M9 13h6M9 17h4",
    "filter": "M4 6h16M7 12h10M10 18h4",
    "folder": "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
    "globe": f"{_RING}M3 12h18M12 3q-8 9 0 18q8-9 0-18",
    "history": f"{_TURN}M12 8v4.5l3 1.5",
    "home": "M4 10.5 12 4l8 6.5V20h-5.5v-6h-5v6H4z",
    "inbox": f"{_FRAME}M3 13h5l1.5 3h5l1.5-3h5",
    "info": f"{_RING}M12 11v5M12 8v.01",
    "key": "M3 16a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M11 13l9-9M16.5 7.5l3 3",
    "layers": "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
    "link": "M9 15l6-6M11 6.5 12.5 5A4.5 4.5 0 0 1 19 11.5L17.5 13M13 17.5 11.5 19A4.5 4.5 0 0 1 5 12.5L6.5 11",
    "lock": "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
    "mail": f"{_FRAME}M3 8l9 6 9-6",
    "memory": "M6 4h12a2 2 0 0 1 2 2v8l-6 6H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM20 14h-6v6M8 9h8M8 13h2",
    "menu": "M4 6h16M4 12h16M4 18h16",
    "merge": "M6 4v2q0 5 6 7v8M18 4v2q0 5-6 7M8.5 17.5 12 21l3.5-3.5",
    "moon": "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
    "more": "M4 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M11 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0M18 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    "play": f"{_RING}M10 8.5v7l5.5-3.5z",
    "plug": "M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4",
    "plus": "M12 5v14M5 12h14",
    "restore": _TURN,
    "search": "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l4.5 4.5",
    "settings": "M4 7h9M17 7h3M15 4.5v5M4 17h3M11 17h9M9 14.5v5",
    "shield": "M12 3l8 3v6q0 6-8 9q-8-3-8-9V6zM9 12l2 2 4-4",
    "sign-out": "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
    "sparkles": "M10 5q1 7 8 8q-7 1-8 8q-1-7-8-8q7-1 8-8zM19 3v4M17 5h4",
    "table": f"{_FRAME}M3 10h18M9 10v10",
    "tag": "M4 4h8l9 9-8 8-9-9zM8.5 8.5v.01",
    "transfer": "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
    "trash": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
    "tree": "M3 3h8v5H3zM14 10h7v4h-7zM14 17h7v4h-7zM7 8v11h7M7 12h7",
    "upload": f"{_TRAY}M12 15V4M7.5 8.5 12 4l4.5 4.5",
    "user": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M5 21a7 6 0 0 1 14 0",
    "users": "M6 8a3 3 0 1 0 6 0a3 3 0 1 0-6 0M3 20a6 5.5 0 0 1 12 0M16 5a3 3 0 0 1 0 6M18 15q3 1 3 5",
}


@register.simple_tag
def icon(name: str) -> str:
    """Screen readers skip it, so put a text or an `aria-label` beside it."""
    return format_html('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', ICONS[name])
