"""The app's manifest. docs/slack.md says what each scope is for."""

from typing import Any

SHORTCUT = "call_the_cast"

SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:join",
    "channels:read",
    "chat:write",
    "chat:write.customize",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "usergroups:read",
    "users:read",
)


def manifest(command: str) -> dict[str, Any]:
    slash = {
        "command": command,
        "description": "Start or steer a scene",
        "usage_hint": "debate TOPIC | summary | help",
        # Makes Slack send mentions as user ids, since display names aren't unique.
        "should_escape": True,
    }
    shortcut = {
        "type": "message",
        "name": "Call the cast",
        "callback_id": SHORTCUT,
        "description": "Start a scene in this thread",
    }
    return {
        "display_information": {"name": "Greenroom", "description": "AI personas in threads"},
        "features": {
            "bot_user": {"display_name": "Greenroom", "always_online": True},
            "slash_commands": [slash],
            "shortcuts": [shortcut],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "socket_mode_enabled": True,
            "interactivity": {"is_enabled": True},
            "event_subscriptions": {"bot_events": ["app_mention", "message.channels", "message.groups"]},
        },
    }
