"""The leaderboard's site: Jinja renders it, and MkDocs Material builds it."""
